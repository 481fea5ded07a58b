#include "tools/lab/scenario_file.hpp"

#include <algorithm>

#include "schema/text.hpp"
#include "tools/lab/layout.hpp"
#include "tools/lab/scenario_parts.hpp"

namespace gridfold::lab {
namespace {

constexpr double kMaxShare = 0.99;  // A size or an estimate that is off by more could reach zero.
constexpr double kMaxTransferSeconds = 1'000;
constexpr double kMinRedrawSeconds = 0.001;

std::size_t place_of(const std::string& name, const TomlReader& table, std::string_view key, const Scenario& scenario) {
  const auto place = scenario.find(name);
  if (!place) table.refuse(key, fmt::format("has no node {}; {}", name, suggest(name, scenario.names(), "nodes")));
  return place.value_or(0);
}

void read_link(const TomlReader& table, Scenario& scenario) {
  ScenarioLink link{.rtt_ms = table.number("rtt_ms", 0, kMaxRttMs), .mb_s = table.number("mb_s", kMinMbS, kMaxMbS)};
  const std::vector<std::string> names = table.texts("between");
  if (names.size() != 2 || names[0] == names[1]) {
    return table.refuse("between", R"(must name two different nodes, such as ["n1", "n2"])");
  }
  link.first = place_of(names[0], table, "between", scenario);
  link.second = place_of(names[1], table, "between", scenario);
  if (scenario.link_between(link.first, link.second) != nullptr) {
    table.refuse("between", "names the same two nodes as an earlier link; one entry sets both directions");
  }
  scenario.add(link);
}

void read_transfer(const ScenarioSource& source, Scenario& scenario) {
  const TomlReader table = source.top.table("transfer");
  TransferTimes times;
  times.mean_s = table.number("mean_s", 0, kMaxTransferSeconds).value_or(times.mean_s);
  times.variance = table.number("variance", 0, kMaxTransferSeconds).value_or(times.variance);
  times.scale = table.number("scale", 0, kMaxTransferSeconds).value_or(times.scale);
  times.redraw_s = table.number("redraw_s", kMinRedrawSeconds, kMaxSeconds);
  if (!source.simulates(source.top, "transfer")) return;
  scenario.transfer = times;
  const auto has_rate = [](const ScenarioNode& node) { return node.up_mb_s || node.down_mb_s; };
  const auto limits_pair = [](const ScenarioLink& link) { return link.mb_s.has_value(); };
  if (std::ranges::any_of(scenario.nodes, has_rate) || std::ranges::any_of(scenario.links, limits_pair)) {
    source.top.refuse("transfer", "takes the place of the links' rates; leave out either it or them");
  }
}

void read_job(const TomlReader& top, Scenario& scenario) {
  if (const auto name = top.text("coordinator")) scenario.coordinator = place_of(*name, top, "coordinator", scenario);
  if (const auto name = top.text("owner")) scenario.owner = place_of(*name, top, "owner", scenario);
  scenario.task_spread = top.number("task_spread", 0, kMaxShare).value_or(0);
  scenario.estimate_error = top.number("estimate_error", 0, kMaxShare).value_or(0);
}

// Only nodes and links, so that `to_toml` keeps it whole.
Scenario for_lab(const Scenario& full) {
  Scenario scenario{.nodes = full.nodes, .links = full.links};
  for (ScenarioNode& node : scenario.nodes) node.work = {};
  if (full.core_rtt_ms.empty() || full.nodes.size() > kMaxLabNodes) return scenario;
  scenario.links.clear();
  for (std::size_t first = 0; first < full.nodes.size(); ++first) {
    for (std::size_t second = first + 1; second < full.nodes.size(); ++second) {
      const ScenarioLink* listed = full.link_between(first, second);
      const double rtt_ms = std::min(kMaxRttMs, to_seconds(full.path(first, second).round_trip) * 1000);
      scenario.add({first, second, rtt_ms, listed != nullptr ? listed->mb_s : std::nullopt});
    }
  }
  return scenario;
}

}  // namespace

bool ScenarioSource::simulates(const TomlReader& table, std::string_view key) const {
  if (!table.has(key)) return false;
  if (reading.use == Use::lab) table.refuse(key, "is for gridfold sim, and the lab cannot honour it; leave it out");
  return reading.use == Use::sim;
}

Result<Scenario> read_scenario(const std::filesystem::path& file, const Reading& reading) {
  GRIDFOLD_ASSIGN(const TomlReader top, TomlReader::open(file, reading.settings));
  const ScenarioSource source{top, file.parent_path(), reading};
  Scenario scenario;
  const std::vector<TomlReader> node_tables = read_nodes(source, scenario);
  if (scenario.nodes.empty()) top.refuse("node", "is missing; start each node with the line [[node]]");
  for (const TomlReader& table : top.tables("link")) read_link(table, scenario);
  read_core(source, node_tables, scenario);
  read_transfer(source, scenario);
  read_job(top, scenario);
  read_workload(source, scenario);
  GRIDFOLD_TRY(top.finish());
  return reading.use == Use::lab ? for_lab(scenario) : scenario;
}

}  // namespace gridfold::lab
