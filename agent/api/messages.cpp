#include "agent/api/messages.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "agent/api/base64.hpp"
#include "agent/api/status_json.hpp"
#include "agent/api/url.hpp"
#include "schema/text.hpp"

namespace gridfold::api {
namespace {

constexpr int kMaxDepth = 8;         // No message nests deeper, and copying a value recurses; a deeper one is refused.
constexpr int kMaxCallMembers = 64;  // Ordered objects find members by scanning; a call with more is refused.

// In a URL every other parameter is a string.
constexpr auto kLiteralParameters = std::to_array<std::string_view>(
    {"partial", "local", "no_cache", "timeout_s", "wait_s", "threads", "max_network_bytes", "priority", "metered"});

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

std::string dump(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'; }

// The members of a call, which a user wrote: each is optional, and a wrong one is named.
class Members {
 public:
  explicit Members(const Json& object) : object_(object) {}

  template <class Value>
  void read(const char* name, Value& value) {
    known_.emplace_back(name);
    const auto found = object_.find(name);
    if (found == object_.end()) return;
    if (const char* wanted = convert(*found, value)) outcome_ = fail(Errc::usage, "\"{}\" must be {}", name, wanted);
  }

  [[nodiscard]] Result<> finish() const {
    for (auto member = object_.begin(); member != object_.end(); ++member) {
      if (std::ranges::find(known_, member.key()) != known_.end()) continue;
      return fail(Errc::usage, "unknown member \"{}\"; {}", member.key(), suggest(member.key(), known_, "members"));
    }
    return outcome_;
  }

 private:
  // Each gives what the value should have been, or null where it was.
  template <class Value>
  static const char* take(bool fits, const Json& json, Value& value, const char* wanted) {
    if (fits) json.get_to(value);
    return fits ? nullptr : wanted;
  }
  static const char* convert(const Json& json, bool& value) {
    return take(json.is_boolean(), json, value, "true or false");
  }
  static const char* convert(const Json& json, std::string& value) {
    return take(json.is_string(), json, value, "a string");
  }
  static const char* convert(const Json& json, std::vector<std::string>& value) {
    const bool fits = json.is_array() && std::all_of(json.begin(), json.end(), std::mem_fn(&Json::is_string));
    return take(fits, json, value, "an array of strings");
  }
  static const char* convert(const Json& json, std::map<std::string, std::vector<std::string>>& options) {
    const char* wanted = "an object of strings, numbers, true, false, or arrays of strings";
    if (!json.is_object()) return wanted;
    for (const auto& [name, value] : json.get_ref<const Json::object_t&>()) {
      if (value.is_string() || value.is_number() || value.is_boolean()) {
        options[name] = {value.is_string() ? value.get<std::string>() : value.dump()};
      } else if (convert(value, options[name]) != nullptr) {
        return wanted;
      }
    }
    return nullptr;
  }
  static const char* convert(const Json& json, std::map<std::string, std::string>& files) {
    const char* wanted = "an object that gives each file's contents in base64";
    if (!json.is_object()) return wanted;
    for (const auto& [name, text] : json.get_ref<const Json::object_t&>()) {
      std::optional<std::string> contents = text.is_string() ? from_base64(text.get<std::string>()) : std::nullopt;
      if (!contents) return wanted;
      files[name] = std::move(*contents);
    }
    return nullptr;
  }
  static const char* convert(const Json& json, std::uint32_t& value) {
    const bool fits =
        json.is_number_unsigned() && json.get<std::uint64_t>() <= std::numeric_limits<std::uint32_t>::max();
    return take(fits, json, value, "a whole number, 0 or more");
  }
  static const char* convert(const Json& json, std::optional<std::uint64_t>& value) {
    if (json.is_null()) return nullptr;
    return take(json.is_number_unsigned(), json, value.emplace(), "a whole number, 0 or more");
  }
  static const char* convert(const Json& json, Duration& value) {
    const double seconds = json.is_number() ? json.get<double>() : 0;
    if (seconds <= 0 || seconds > to_seconds(kMaxRequestedSpan)) return "a number of seconds, above 0 and up to a year";
    value = from_seconds(seconds);
    return nullptr;
  }

  const Json& object_;
  std::vector<std::string> known_;
  Result<> outcome_;
};

Result<> read(const Json& json, JobCall& call) {
  JobRequest& request = call.request;
  std::string sql;
  Members members(json);
  members.read("sql", sql);
  members.read("kind", request.kind);
  members.read("arguments", request.arguments);
  members.read("options", request.options);
  members.read("files", request.files);
  members.read("format", call.format);
  members.read("tz", request.zone);
  members.read("policy", request.policy);
  members.read("merge", request.merge);
  members.read("queue", request.queue);
  members.read("priority", request.priority);
  members.read("detach", request.detach);
  members.read("partial", request.partial);
  members.read("local", request.local);
  members.read("no_cache", request.no_cache);
  members.read("timeout_s", request.timeout);
  members.read("wait_s", request.wait);
  members.read("threads", request.threads);
  members.read("max_network_bytes", request.max_network);
  GRIDFOLD_TRY(members.finish());
  if (json.contains("sql") == (json.contains("kind") || json.contains("arguments"))) {
    return fail(Errc::usage, R"(a job has either "sql", or "kind" and "arguments")");
  }
  if (json.contains("sql")) {
    request.kind = "sql";
    request.arguments = {sql};
  }
  return {};
}

Result<> read(const Json& json, InquiryCall& call) {
  Members members(json);
  members.read("about", call.inquiry.about);
  members.read("job", call.inquiry.job);
  members.read("metered", call.inquiry.metered);
  members.read("format", call.format);
  return members.finish();
}

Result<> read(const Json& json, DropCall& call) {
  Members members(json);
  members.read("table", call.table);
  GRIDFOLD_TRY(members.finish());
  if (call.table.empty()) return fail(Errc::usage, R"(a drop needs a "table")");
  return {};
}

Result<> read(const Json& json, StoreCheck& call) {
  Members members(json);
  members.read("discard", call.discard);
  members.read("trust_clock", call.trust_clock);
  return members.finish();
}

Result<> read(const Json& json, StoreReport& report) {
  report = {json.at("rows"), json.at("bytes"), json.at("faults"), json.at("discarded")};
  return {};
}

Result<> read(const Json& json, Dropped& dropped) {
  json.at("rows_dropped").get_to(dropped.rows);
  return {};
}

Result<> read(const Json& json, InviteRequest& call) {
  Members members(json);
  members.read("valid_for_s", call.valid_for);
  members.read("role", call.role);
  members.read("name", call.name);
  members.read("replaces", call.replaces);
  members.read("recovery_key", call.recovery_key);
  return members.finish();
}

Result<> read(const Json& json, ClusterOrder& call) {
  Members members(json);
  members.read("action", call.action);
  members.read("names", call.names);
  members.read("recovery_key", call.recovery_key);
  return members.finish();
}

constexpr auto kStandingTexts =
    std::to_array<std::pair<const char*, std::string StandingCall::*>>({{"action", &StandingCall::action},
                                                                        {"name", &StandingCall::name},
                                                                        {"every", &StandingCall::every},
                                                                        {"from", &StandingCall::from},
                                                                        {"until", &StandingCall::until},
                                                                        {"into", &StandingCall::into},
                                                                        {"publish", &StandingCall::publish},
                                                                        {"broker", &StandingCall::broker},
                                                                        {"username", &StandingCall::username},
                                                                        {"password_file", &StandingCall::password_file},
                                                                        {"ca_file", &StandingCall::ca_file},
                                                                        {"cores", &StandingCall::cores},
                                                                        {"method", &StandingCall::method}});
constexpr auto kStandingSpans = std::to_array<std::pair<const char*, Duration StandingCall::*>>(
    {{"delay_s", &StandingCall::delay}, {"overlap_s", &StandingCall::overlap}, {"late_s", &StandingCall::late}});

Result<> read(Json json, StandingCall& call) {
  if (json.contains("job")) {
    if (!json["job"].is_object()) return fail(Errc::usage, R"("job" must be an object, as for /v1/jobs)");
    JobCall job;
    GRIDFOLD_TRY(read(json["job"], job));
    call.job = std::move(job.request);
    json.erase("job");
  }
  Members members(json);
  for (const auto& [name, text] : kStandingTexts) members.read(name, call.*text);
  for (const auto& [name, span] : kStandingSpans) members.read(name, call.*span);
  members.read("key", call.key);
  members.read("hosts", call.hosts);
  return members.finish();
}

Result<> read(const Json& json, StandingList& list) {
  list = {json.at("method"), json.at("hand_overs")};
  for (const Json& job : json.at("jobs")) {
    list.jobs.push_back({job.at("name"), job.at("job"), job.at("every"), job.at("zone"), job.at("into"),
                         job.at("publish"), job.at("cores"), job.at("host"), job.at("state"), job.at("hosts")});
    for (const Json& turn : job.at("plan"))
      list.jobs.back().plan.push_back({turn.at("node"), turn.at("from"), turn.at("until")});
  }
  for (const Json& host : json.at("hosts"))
    list.hosts.push_back({host.at("name"), host.at("up"), host.at("cores"), host.at("core_hours")});
  return {};
}

Result<> read(const Json& json, ClusterChanged& changed) {
  json.at("message").get_to(changed.message);
  return {};
}

Result<> read(const Json& json, Invitation& invitation) {
  json.at("token").get_to(invitation.token);
  return {};
}

Result<> read(const Json& json, AccessCall& call) {
  Members members(json);
  members.read("new_token", call.new_token);
  return members.finish();
}

Result<> read(const Json& json, NetworkAccess& access) {
  access = {json.at("url"), json.at("token"), json.at("certificate")};
  return {};
}

Result<> read(const Json& json, Error& error) {
  const std::string name = json.at("error").at("code");
  error.code = error_kind(&ErrorKind::name, std::string_view(name)).code;
  json.at("error").at("message").get_to(error.message);
  return {};
}

Result<> read(const Json& json, JobReport& report) {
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
  return {};
}

Result<> read(const Json& json, ImportSummary& summary) {
  summary = {json.at("rows_read"), json.at("rows_added"), json.at("rows_repeated"), json.at("rows_replaced"),
             json.at("notes")};
  return {};
}

Result<> read(const Json& json, FleetStatus& status) {
  status = status_from_json(json);
  return {};
}

// Stops at the limits while parsing, before they cost time or stack.
Result<Json> parse_call(std::string_view text) {
  int members = 0;
  bool within_limits = true;
  Json json = Json::parse(text, [&](int depth, Json::parse_event_t event, Json&) {
    members += event == Json::parse_event_t::key ? 1 : 0;
    within_limits = within_limits && depth <= kMaxDepth && members <= kMaxCallMembers;
    return within_limits;
  });
  if (!within_limits || !json.is_object()) return fail(Errc::usage, "the body must be one flat JSON object");
  return json;
}

}  // namespace

Result<std::string> to_json(const JobCall& call) try {
  const JobRequest& request = call.request;
  Json json{
      {"kind", request.kind},         {"arguments", request.arguments},
      {"format", call.format},        {"tz", request.zone},
      {"policy", request.policy},     {"merge", request.merge},
      {"partial", request.partial},   {"local", request.local},
      {"no_cache", request.no_cache}, {"timeout_s", to_seconds(request.timeout)},
      {"threads", request.threads},   {"max_network_bytes", request.max_network ? Json(*request.max_network) : Json()}};
  json.update({{"queue", request.queue}, {"priority", request.priority}, {"detach", request.detach}});
  if (!request.options.empty()) json["options"] = request.options;
  for (const auto& [name, contents] : request.files) json["files"][name] = to_base64(contents);
  if (request.wait > Duration()) json["wait_s"] = to_seconds(request.wait);
  return json.dump();
} catch (const Json::type_error&) {
  return fail(Errc::bad_input, "the job's text is not UTF-8; convert it, as with iconv -t UTF-8");
}

std::string to_json(const InquiryCall& call) {
  return dump({{"about", call.inquiry.about},
               {"job", call.inquiry.job},
               {"metered", call.inquiry.metered},
               {"format", call.format}});
}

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
  return dump({{"policy", report.policy},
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
  return dump({{"rows_read", summary.rows_read},
               {"rows_added", summary.rows_added},
               {"rows_repeated", summary.rows_repeated},
               {"rows_replaced", summary.rows_replaced},
               {"notes", summary.notes}});
}

std::string to_json(const FleetStatus& status) { return dump(status_json(status)); }

std::string to_json(const StoreCheck& call) {
  return dump({{"discard", call.discard}, {"trust_clock", call.trust_clock}});
}

std::string to_json(const StoreReport& report) {
  return dump(
      {{"rows", report.rows}, {"bytes", report.bytes}, {"faults", report.faults}, {"discarded", report.discarded}});
}

std::string to_json(const DropCall& call) { return dump({{"table", call.table}}); }
std::string to_json(const Dropped& dropped) { return dump({{"rows_dropped", dropped.rows}}); }
std::string to_json(const InviteRequest& call) {
  return dump({{"valid_for_s", to_seconds(call.valid_for)},
               {"role", call.role},
               {"name", call.name},
               {"replaces", call.replaces},
               {"recovery_key", call.recovery_key}});
}
Result<std::string> to_json(const StandingCall& call) {
  Json json{{"key", call.key}, {"hosts", call.hosts}};
  for (const auto& [name, text] : kStandingTexts) json[name] = call.*text;
  for (const auto& [name, span] : kStandingSpans) {
    if (call.*span > Duration()) json[name] = to_seconds(call.*span);
  }
  GRIDFOLD_ASSIGN(const std::string job, to_json(JobCall{call.job}));
  json["job"] = Json::parse(job);
  return dump(json);
}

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
  return dump(json);
}

std::string to_json(const ClusterOrder& call) {
  return dump({{"action", call.action}, {"names", call.names}, {"recovery_key", call.recovery_key}});
}
std::string to_json(const ClusterChanged& changed) { return dump({{"message", changed.message}}); }
std::string to_json(const Invitation& invitation) { return dump({{"token", invitation.token}}); }

std::string to_json(const AccessCall& call) { return dump({{"new_token", call.new_token}}); }
std::string to_json(const NetworkAccess& access) {
  return dump({{"url", access.url},
               {"token", access.token},
               {"dashboard", access.dashboard_link()},
               {"certificate", access.certificate}});
}

std::string to_json(const NodeList& list) {
  Json json = status_json(list.status);
  json.erase("links");
  return dump(json);
}

std::string to_json(const Health& health) {
  return dump({{"healthy", health.problems.empty()},
               {"node", health.node},
               {"coordinator", health.coordinator ? Json(*health.coordinator) : Json()},
               {"nodes", health.nodes},
               {"nodes_up", health.nodes_up},
               {"problems", health.problems}});
}

Result<std::string> query_as_json(std::string_view query) try {
  GRIDFOLD_ASSIGN(const std::vector<UrlParameter> parameters, parse_query(query));
  if (parameters.size() > kMaxCallMembers) return fail(Errc::usage, "the URL has over {} parameters", kMaxCallMembers);
  Json call = Json::object();
  for (const auto& [name, value] : parameters) {
    if (call.contains(name)) return fail(Errc::usage, "the parameter {} is given more than once", name);
    const bool is_literal = std::ranges::count(kLiteralParameters, name) > 0;
    const Json literal = is_literal ? Json::parse(value, nullptr, false) : Json();
    call[name] = literal.is_boolean() || literal.is_number() ? literal : Json(value);
  }
  return call.dump();
} catch (const Json::type_error&) {
  return fail(Errc::usage, "the URL's parameters are not UTF-8");
}

std::string to_json(const Error& error) {
  return dump({{"error", {{"code", error_kind(&ErrorKind::code, error.code).name}, {"message", error.message}}}});
}

template <class Message>
Result<Message> parse_json(std::string_view text) {
  constexpr bool kIsCall = std::is_same_v<Message, JobCall> || std::is_same_v<Message, DropCall> ||
                           std::is_same_v<Message, StoreCheck> || std::is_same_v<Message, InviteRequest> ||
                           std::is_same_v<Message, ClusterOrder> || std::is_same_v<Message, InquiryCall> ||
                           std::is_same_v<Message, AccessCall> || std::is_same_v<Message, StandingCall>;
  try {
    GRIDFOLD_ASSIGN(const Json json, kIsCall ? parse_call(text) : Result<Json>(Json::parse(text)));
    Message message;
    GRIDFOLD_TRY(read(json, message));
    return message;
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();  // "[json.exception.parse_error.101] parse error at line 1, ..."
    return fail(kIsCall ? Errc::usage : Errc::corrupt, "bad JSON: {}", what.substr(what.find(' ') + 1));
  }
}

template Result<JobCall> parse_json(std::string_view);
template Result<InquiryCall> parse_json(std::string_view);
template Result<JobReport> parse_json(std::string_view);
template Result<ImportSummary> parse_json(std::string_view);
template Result<DropCall> parse_json(std::string_view);
template Result<StoreCheck> parse_json(std::string_view);
template Result<StoreReport> parse_json(std::string_view);
template Result<Dropped> parse_json(std::string_view);
template Result<FleetStatus> parse_json(std::string_view);
template Result<InviteRequest> parse_json(std::string_view);
template Result<ClusterOrder> parse_json(std::string_view);
template Result<StandingCall> parse_json(std::string_view);
template Result<StandingList> parse_json(std::string_view);
template Result<ClusterChanged> parse_json(std::string_view);
template Result<Invitation> parse_json(std::string_view);
template Result<AccessCall> parse_json(std::string_view);
template Result<NetworkAccess> parse_json(std::string_view);
template Result<Error> parse_json(std::string_view);

unsigned http_status(Errc code) { return error_kind(&ErrorKind::code, code).status; }

}  // namespace gridfold::api
