// The API's answers and errors, as the agent writes them and as its client reads them.
#include <algorithm>
#include <array>

#include "agent/api/json.hpp"
#include "agent/api/messages.hpp"
#include "agent/api/status_json.hpp"

namespace gridfold::api {
namespace {

struct ErrorKind {
  Errc code;
  std::string_view name;
  unsigned status;
};

constexpr std::array<ErrorKind, 10> kErrorKinds{{{Errc::io, "io", 500},
                                                 {Errc::bad_input, "bad_input", 400},
                                                 {Errc::usage, "usage", 400},
                                                 {Errc::unknown_name, "unknown_name", 400},
                                                 {Errc::unsupported, "unsupported", 400},
                                                 {Errc::conflict, "conflict", 409},
                                                 {Errc::limit, "limit", 422},
                                                 {Errc::corrupt, "corrupt", 500},
                                                 {Errc::missing_node, "missing_node", 503},
                                                 {Errc::cancelled, "cancelled", 503}}};

// A kind that this version lacks counts as the first.
template <class Key>
const ErrorKind& error_kind(Key ErrorKind::* member, Key key) {
  const auto* found = std::ranges::find(kErrorKinds, key, member);
  return found == kErrorKinds.end() ? kErrorKinds.front() : *found;
}

void read_answer(const Json& json, StoreReport& report) {
  report = {json.at("rows"), json.at("bytes"), json.at("faults"), json.at("discarded")};
}

void read_answer(const Json& json, Dropped& dropped) { json.at("rows_dropped").get_to(dropped.rows); }

void read_answer(const Json& json, StandingList& list) {
  list = {json.at("method"), json.at("hand_overs")};
  for (const Json& job : json.at("jobs")) {
    list.jobs.push_back({job.at("name"), job.at("job"), job.at("every"), job.at("zone"), job.at("into"),
                         job.at("publish"), job.at("cores"), job.at("host"), job.at("state"), job.at("hosts")});
    for (const Json& turn : job.at("plan"))
      list.jobs.back().plan.push_back({turn.at("node"), turn.at("from"), turn.at("until")});
  }
  for (const Json& host : json.at("hosts"))
    list.hosts.push_back({host.at("name"), host.at("up"), host.at("cores"), host.at("core_hours")});
}

void read_answer(const Json& json, ClusterChanged& changed) { json.at("message").get_to(changed.message); }

void read_answer(const Json& json, Invitation& invitation) { json.at("token").get_to(invitation.token); }

void read_answer(const Json& json, NetworkAccess& access) {
  access = {json.at("url"), json.at("token"), json.at("certificate")};
}

void read_answer(const Json& json, Error& error) {
  const std::string name = json.at("error").at("code");
  error.code = error_kind(&ErrorKind::name, std::string_view(name)).code;
  json.at("error").at("message").get_to(error.message);
}

void read_answer(const Json& json, JobReport& report) {
  report = {.policy = json.at("policy"),
            .merge = json.at("merge"),
            .makespan = from_seconds(json.at("makespan_s")),
            .rows_scanned = json.at("rows_scanned"),
            .result_rows = json.at("result_rows"),
            .tasks = json.at("tasks"),
            .cached_tasks = json.at("cached_tasks"),
            .cached_rows = json.at("cached_rows"),
            .rounds = json.at("rounds"),
            .retries = json.at("retries"),
            .backups = json.at("backups"),
            .locality = json.at("locality"),
            .moved_bytes = json.at("moved_bytes"),
            .network_bytes = json.at("network_bytes")};
  json.at("counters").get_to(report.counters);
  for (const Json& entry : json.at("missing")) {
    const std::string name = entry;
    report.missing.push_back({.name = name, .since = json.at("missing_since").at(name)});
    if (!json.at("stand_ins").contains(name)) continue;
    report.missing.back().keeper = json.at("stand_ins").at(name).at("keeper");
    report.missing.back().as_of = json.at("stand_ins").at(name).at("as_of");
  }
  for (const Json& node : json.at("nodes")) {
    report.nodes.push_back({node.at("name"), node.at("tasks_held"), node.at("tasks_run"), node.at("tasks_borrowed"),
                            node.at("input_bytes"), node.at("busy_s")});
  }
}

void read_answer(const Json& json, ImportSummary& summary) {
  summary = {json.at("rows_read"), json.at("rows_added"), json.at("rows_repeated"), json.at("rows_replaced"),
             json.at("notes")};
}

void read_answer(const Json& json, FleetStatus& status) { status = status_from_json(json); }

}  // namespace

std::string to_json(const JobReport& report) {
  Json nodes = Json::array();
  for (const NodeShare& node : report.nodes) {
    nodes.push_back({{"name", node.name},
                     {"tasks_held", node.tasks_held},
                     {"tasks_run", node.tasks_run},
                     {"tasks_borrowed", node.tasks_borrowed},
                     {"input_bytes", node.input_bytes},
                     {"busy_s", node.busy_seconds}});
  }
  Json missing = Json::array();
  Json missing_since = Json::object();
  Json stand_ins = Json::object();
  for (const MissingNode& node : report.missing) {
    missing.push_back(node.name);
    missing_since[node.name] = node.since;
    if (!node.keeper.empty()) stand_ins[node.name] = {{"keeper", node.keeper}, {"as_of", node.as_of}};
  }
  return indented({{"policy", report.policy},
                   {"merge", report.merge},
                   {"makespan_s", to_seconds(report.makespan)},
                   {"locality", report.locality},
                   {"moved_mb", static_cast<double>(report.moved_bytes) / kMegabyte},
                   {"moved_bytes", report.moved_bytes},
                   {"network_bytes", report.network_bytes},
                   {"rows_scanned", report.rows_scanned},
                   {"result_rows", report.result_rows},
                   {"tasks", report.tasks},
                   {"cached_tasks", report.cached_tasks},
                   {"cached_rows", report.cached_rows},
                   {"rounds", report.rounds},
                   {"retries", report.retries},
                   {"backups", report.backups},
                   {"counters", report.counters},
                   {"nodes", nodes},
                   {"missing", missing},
                   {"missing_since", missing_since},
                   {"stand_ins", stand_ins}});
}

std::string to_json(const ImportSummary& summary) {
  return indented({{"rows_read", summary.rows_read},
                   {"rows_added", summary.rows_added},
                   {"rows_repeated", summary.rows_repeated},
                   {"rows_replaced", summary.rows_replaced},
                   {"notes", summary.notes}});
}

std::string to_json(const FleetStatus& status) {
  std::string text;
  std::ignore = write_status_json(status, WithLinks::yes, [&text](std::string_view piece) {
    text += piece;
    return Result<>();
  });
  return indented(Json::parse(text));
}

std::string to_json(const StoreReport& report) {
  return indented(
      {{"rows", report.rows}, {"bytes", report.bytes}, {"faults", report.faults}, {"discarded", report.discarded}});
}

std::string to_json(const Dropped& dropped) { return indented({{"rows_dropped", dropped.rows}}); }

std::string to_json(const StandingList& list) {
  Json json{
      {"method", list.method}, {"hand_overs", list.hand_overs}, {"jobs", Json::array()}, {"hosts", Json::array()}};
  for (const StandingList::Job& job : list.jobs) {
    Json plan = Json::array();
    for (const StandingList::Turn& turn : job.plan)
      plan.push_back({{"node", turn.node}, {"from", turn.from}, {"until", turn.until}});
    json["jobs"].push_back({{"name", job.name},
                            {"job", job.job},
                            {"every", job.every},
                            {"zone", job.zone},
                            {"into", job.into},
                            {"publish", job.publish},
                            {"cores", job.cores},
                            {"host", job.host},
                            {"state", job.state},
                            {"hosts", job.hosts},
                            {"plan", plan}});
  }
  for (const StandingList::Host& host : list.hosts) {
    json["hosts"].push_back(
        {{"name", host.name}, {"up", host.up}, {"cores", host.cores}, {"core_hours", host.core_hours}});
  }
  return indented(json);
}

std::string to_json(const ClusterChanged& changed) { return indented({{"message", changed.message}}); }
std::string to_json(const Invitation& invitation) { return indented({{"token", invitation.token}}); }

std::string to_json(const NetworkAccess& access) {
  return indented({{"url", access.url},
                   {"token", access.token},
                   {"dashboard", access.dashboard_link()},
                   {"certificate", access.certificate}});
}

std::string to_json(const Health& health) {
  return indented({{"healthy", health.problems.empty()},
                   {"node", health.node},
                   {"coordinator", health.coordinator ? Json(*health.coordinator) : Json()},
                   {"nodes", health.nodes},
                   {"nodes_up", health.nodes_up},
                   {"problems", health.problems}});
}

std::string to_json(const Error& error) {
  return indented({{"error", {{"code", error_kind(&ErrorKind::code, error.code).name}, {"message", error.message}}}});
}

template <class Answer>
Result<Answer> parse_json(std::string_view text) try {
  Answer answer;
  read_answer(Json::parse(text), answer);
  return answer;
} catch (const Json::exception& error) {
  return bad_json(Errc::corrupt, error);
}

template Result<JobReport> parse_json(std::string_view);
template Result<ImportSummary> parse_json(std::string_view);
template Result<StoreReport> parse_json(std::string_view);
template Result<Dropped> parse_json(std::string_view);
template Result<FleetStatus> parse_json(std::string_view);
template Result<StandingList> parse_json(std::string_view);
template Result<ClusterChanged> parse_json(std::string_view);
template Result<Invitation> parse_json(std::string_view);
template Result<NetworkAccess> parse_json(std::string_view);
template Result<Error> parse_json(std::string_view);

unsigned http_status(Errc code) { return error_kind(&ErrorKind::code, code).status; }

}  // namespace gridfold::api
