#include "agent/api/status_json.hpp"

#include "agent/api/health.hpp"
#include "agent/api/json.hpp"
#include "agent/columns/calendar.hpp"
#include "coordinator/fleet/link_map.hpp"

namespace gridfold::api {
namespace {

constexpr std::size_t kStatusPieceBytes = 32 << 10;

double in_mb(double bytes) { return bytes / kMegabyte; }
double from_mb(const Json& json) { return json.get<double>() * kMegabyte; }

SourceState read_source(const Json& source) {
  const Json& last = source.at("last_reading");
  const std::int64_t last_reading =
      last.is_null() ? 0 : parse_iso_stamp(last.get<std::string>()).value_or(Stamp{}).local;
  return {source.at("name"),     source.at("kind"),        source.at("readings"),
          source.at("replaced"), source.at("per_second"),  last_reading,
          source.at("rejects"),  source.at("last_reject"), source.at("fault")};
}

Json source_json(const SourceState& source) {
  return {{"name", source.name},
          {"kind", source.kind},
          {"readings", source.readings},
          {"replaced", source.replaced},
          {"per_second", source.per_second},
          {"last_reading", source.last_reading == 0 ? Json() : Json(timestamp_text(source.last_reading))},
          {"rejects", source.rejects},
          {"last_reject", source.last_reject},
          {"fault", source.fault}};
}

Vitals read_vitals(const Json& node) {
  Vitals vitals{
      .site = node.at("site"), .slots = node.at("slots"), .calibrated = {from_mb(node.at("calibrated_mb_s"))}};
  const Json& disk = node.at("disk");
  vitals.disk = {disk.at("free_bytes"), disk.at("used_bytes"), disk.at("quota_bytes"), disk.at("faults")};
  const Json& load = node.at("load");
  vitals.load = {load.at("cpu"), load.at("memory"), load.at("disk")};
  const Json& speeds = node.at("speeds_mb_s");
  for (auto speed = speeds.begin(); speed != speeds.end(); ++speed) vitals.speeds[speed.key()] = {from_mb(*speed)};
  for (const Json& source : node.at("sources")) vitals.sources.push_back(read_source(source));
  for (const Json& table : node.at("tables")) {
    vitals.holdings.push_back(
        {table.at("name"), table.at("rows"), table.at("bytes"), table.at("copies"), table.at("copying")});
  }
  node.at("unused_settings").get_to(vitals.unused_settings);
  node.at("missed_deletions").get_to(vitals.missed_deletions);
  for (const Json& copy : node.at("keeps")) {
    vitals.kept.push_back({copy.at("node"), copy.at("table"), copy.at("rows"), copy.at("bytes"), copy.at("as_of_s")});
  }
  if (node.contains("allowance")) {
    const Json& month = node.at("allowance");
    vitals.allowance = {month.at("cap_bytes"), month.at("spent_bytes"), month.at("optional_bytes"),
                        month.at("exhausted")};
  }
  return vitals;
}

void read_recorded(const Json& json, NodeStatus& node) {
  json.at("role").get_to(node.role);
  json.at("pinned").get_to(node.pinned);
  json.at("cloned").get_to(node.cloned);
  json.at("recorded_rows").get_to(node.recorded_rows);
  if (json.contains("gap")) node.gap.emplace(json.at("gap").at("from"), json.at("gap").at("to"));
}

void add_recorded(Json& json, const NodeStatus& node) {
  json["role"] = node.role;
  json["pinned"] = node.pinned;
  json["cloned"] = node.cloned;
  json["recorded_rows"] = node.recorded_rows;
  if (node.gap) json["gap"] = {{"from", node.gap->first}, {"to", node.gap->second}};
}

void add_vitals(Json& node, const Vitals& vitals) {
  node["site"] = vitals.site;
  node["slots"] = vitals.slots;
  node["calibrated_mb_s"] = in_mb(vitals.calibrated.value);
  const DiskState& disk = vitals.disk;
  node["disk"] = {{"free_bytes", disk.free_bytes},
                  {"used_bytes", disk.used_bytes},
                  {"quota_bytes", disk.quota_bytes},
                  {"faults", disk.faults}};
  node["load"] = {{"cpu", vitals.load.cpu}, {"memory", vitals.load.memory}, {"disk", vitals.load.disk}};
  Json& speeds = node["speeds_mb_s"] = Json::object();
  for (const auto& [kind, speed] : vitals.speeds) speeds[kind] = in_mb(speed.value);
  if (const auto& month = vitals.allowance) {
    node["allowance"] = {{"cap_bytes", month->cap_bytes},
                         {"spent_bytes", month->spent_bytes},
                         {"optional_bytes", month->optional_bytes},
                         {"exhausted", month->exhausted}};
  }
  node["sources"] = Json::array();
  for (const SourceState& source : vitals.sources) node["sources"].push_back(source_json(source));
  Json& tables = node["tables"] = Json::array();
  for (const Holding& held : vitals.holdings) {
    tables.push_back({{"name", held.table},
                      {"rows", held.rows},
                      {"bytes", held.bytes},
                      {"copies", held.copies},
                      {"copying", held.copying}});
  }
  node["unused_settings"] = vitals.unused_settings;
  node["missed_deletions"] = vitals.missed_deletions;
  Json& keeps = node["keeps"] = Json::array();
  for (const KeptCopy& copy : vitals.kept) {
    keeps.push_back({{"node", copy.origin},
                     {"table", copy.table},
                     {"rows", copy.rows},
                     {"bytes", copy.bytes},
                     {"as_of_s", copy.as_of}});
  }
}

double in_ms(Duration span) { return std::chrono::duration<double, std::milli>(span).count(); }

// What the scheduler's model makes of the measured links.
class AccessEstimates {
 public:
  explicit AccessEstimates(const std::vector<LinkStatus>& links) {
    for (const LinkStatus& link : links) {
      const NodeId from = id_of(link.from);
      model_.record(from, {id_of(link.to), link.round_trip, link.rate});
    }
  }

  // Only to a node that is at an end of one.
  void add_to(Json& node, std::string_view name) const {
    const auto id = ids_.find(name);
    if (id == ids_.end()) return;
    const AccessRates rates = model_.access(id->second);
    node["access"] = {{"rtt_ms", in_ms(model_.round_trip_to_core(id->second))},
                      {"up_mb_s", in_mb(rates.up.value)},
                      {"down_mb_s", in_mb(rates.down.value)}};
  }

 private:
  NodeId id_of(std::string_view name) {
    return ids_.try_emplace(name, NodeId{static_cast<std::uint32_t>(ids_.size())}).first->second;
  }

  std::map<std::string_view, NodeId> ids_;
  LinkMap model_;
};

Json node_json(const NodeStatus& node, const AccessEstimates& estimates) {
  Json json{{"name", node.name}, {"address", node.address}, {"up", node.up}, {"voter", node.voter}};
  add_recorded(json, node);
  json["problems"] = Json::array();
  for (const NodeProblem& problem : problems_of(node)) json["problems"].push_back(problem.text);
  if (node.vitals) add_vitals(json, *node.vitals);
  if (node.clock_ahead_s) json["clock_ahead_s"] = *node.clock_ahead_s;
  if (!node.link_fault.empty()) json["link_fault"] = node.link_fault;
  estimates.add_to(json, node.name);
  return json;
}

Json link_json(const LinkStatus& link) {
  return {{"from", link.from},
          {"to", link.to},
          {"rtt_ms", in_ms(link.round_trip)},
          {"mb_s", link.rate ? Json(in_mb(link.rate->value)) : Json()}};
}

}  // namespace

FleetStatus status_from_json(const Json& json) {
  FleetStatus status{.self = json.at("self"), .term = json.at("term"), .cluster = json.value("cluster", "")};
  if (!json.at("coordinator").is_null()) status.coordinator = json.at("coordinator").get<std::string>();
  for (const Json& node : json.at("nodes")) {
    status.nodes.push_back({node.at("name"), node.at("address"), node.at("up"), node.at("voter")});
    read_recorded(node, status.nodes.back());
    if (node.contains("slots")) status.nodes.back().vitals = read_vitals(node);
    status.nodes.back().link_fault = node.value("link_fault", "");
    if (node.contains("clock_ahead_s")) status.nodes.back().clock_ahead_s = node.at("clock_ahead_s").get<double>();
  }
  for (const Json& link : json.at("links")) {
    status.links.push_back({link.at("from"), link.at("to"), from_seconds(link.at("rtt_ms").get<double>() / 1000)});
    if (!link.at("mb_s").is_null()) status.links.back().rate = {from_mb(link.at("mb_s"))};
  }
  return status;
}

Result<> write_status_json(const FleetStatus& status, WithLinks with_links, const Output& output) {
  std::string text = in_one_line({{"self", status.self},
                                  {"coordinator", status.coordinator ? Json(*status.coordinator) : Json()},
                                  {"term", status.term},
                                  {"cluster", status.cluster}});
  text.pop_back();  // The object goes on.
  const auto add_array = [&](std::string_view name, const auto& items, const auto& json_of) -> Result<> {
    text += fmt::format(",\"{}\":[", name);
    for (const auto& item : items) {
      text.append(&item == items.data() ? "\n" : ",\n").append(in_one_line(json_of(item)));
      if (text.size() >= kStatusPieceBytes) GRIDFOLD_TRY(output(std::exchange(text, {})));
    }
    text += "\n]";
    return {};
  };
  const AccessEstimates estimates(status.links);
  GRIDFOLD_TRY(add_array("nodes", status.nodes, [&](const NodeStatus& node) { return node_json(node, estimates); }));
  if (with_links == WithLinks::yes) GRIDFOLD_TRY(add_array("links", status.links, link_json));
  return output(text + "}\n");
}

}  // namespace gridfold::api
