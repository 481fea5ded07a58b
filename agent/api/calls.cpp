// The API's calls. Each lists its members once, for a body, for a URL and for the client.
#include "agent/api/call_members.hpp"
#include "agent/api/messages.hpp"

namespace gridfold::api {
namespace {

CallMembers members_of(JobCall& call) {
  JobRequest& job = call.request;
  return {{"format", &call.format},    {"kind", &job.kind},         {"arguments", &job.arguments},
          {"options", &job.options},   {"files", &job.files},       {"tz", &job.zone},
          {"policy", &job.policy},     {"merge", &job.merge},       {"queue", &job.queue},
          {"priority", &job.priority}, {"detach", &job.detach},     {"partial", &job.partial},
          {"local", &job.local},       {"no_cache", &job.no_cache}, {"timeout_s", &job.timeout},
          {"wait_s", &job.wait},       {"threads", &job.threads},   {"max_network_bytes", &job.max_network}};
}

// And "job", which is a call of its own.
CallMembers members_of(StandingCall& call) {
  return {{"action", &call.action},     {"name", &call.name},
          {"every", &call.every},       {"from", &call.from},
          {"until", &call.until},       {"delay_s", &call.delay},
          {"overlap_s", &call.overlap}, {"late_s", &call.late},
          {"into", &call.into},         {"key", &call.key},
          {"publish", &call.publish},   {"broker", &call.broker},
          {"username", &call.username}, {"password_file", &call.password_file},
          {"ca_file", &call.ca_file},   {"hosts", &call.hosts},
          {"cores", &call.cores},       {"method", &call.method}};
}

CallMembers members_of(InquiryCall& call) {
  return {{"about", &call.inquiry.about},
          {"job", &call.inquiry.job},
          {"metered", &call.inquiry.metered},
          {"format", &call.format}};
}

CallMembers members_of(InviteRequest& call) {
  return {{"valid_for_s", &call.valid_for},
          {"role", &call.role},
          {"name", &call.name},
          {"replaces", &call.replaces},
          {"recovery_key", &call.recovery_key}};
}

CallMembers members_of(ClusterOrder& call) {
  return {{"action", &call.action}, {"names", &call.names}, {"recovery_key", &call.recovery_key}};
}

CallMembers members_of(StoreCheck& call) { return {{"discard", &call.discard}, {"trust_clock", &call.trust_clock}}; }
CallMembers members_of(DropCall& call) { return {{"table", &call.table}}; }
CallMembers members_of(AccessCall& call) { return {{"new_token", &call.new_token}}; }

template <class Call>
Result<> fill_call(const Json& object, Call& call) {
  return read_members(object, members_of(call));
}

Result<> fill_call(const Json& object, JobCall& call) {
  std::string sql;
  CallMembers members = members_of(call);
  members.push_back({"sql", &sql});
  GRIDFOLD_TRY(read_members(object, members));
  if (object.contains("sql") == (object.contains("kind") || object.contains("arguments"))) {
    return fail(Errc::usage, R"(a job has either "sql", or "kind" and "arguments")");
  }
  if (object.contains("sql")) {
    call.request.kind = "sql";
    call.request.arguments = {sql};
  }
  return {};
}

Result<> fill_call(const Json& object, DropCall& call) {
  GRIDFOLD_TRY(read_members(object, members_of(call)));
  if (call.table.empty()) return fail(Errc::usage, R"(a drop needs a "table")");
  return {};
}

Result<> fill_call(Json object, StandingCall& call) {
  if (object.contains("job")) {
    if (!object["job"].is_object()) return fail(Errc::usage, R"("job" must be an object, as for /v1/jobs)");
    JobCall job;
    GRIDFOLD_TRY(fill_call(object["job"], job));
    call.job = std::move(job.request);
    object.erase("job");
  }
  return read_members(object, members_of(call));
}

template <class Call>
Json call_object(Call call) {
  return object_of(members_of(call));
}

}  // namespace

Result<std::string> to_json(const JobCall& call) try {
  return call_object(call).dump();
} catch (const Json::type_error&) {
  return fail(Errc::bad_input, "the job's text is not UTF-8; convert it, as with iconv -t UTF-8");
}

Result<std::string> to_json(const StandingCall& call) {
  GRIDFOLD_ASSIGN(const std::string job, to_json(JobCall{call.job}));
  Json object = call_object(call);
  object["job"] = Json::parse(job);
  return in_one_line(object);
}

std::string to_json(const InquiryCall& call) { return in_one_line(call_object(call)); }
std::string to_json(const InviteRequest& call) { return in_one_line(call_object(call)); }
std::string to_json(const ClusterOrder& call) { return in_one_line(call_object(call)); }
std::string to_json(const StoreCheck& call) { return in_one_line(call_object(call)); }
std::string to_json(const DropCall& call) { return in_one_line(call_object(call)); }
std::string to_json(const AccessCall& call) { return in_one_line(call_object(call)); }

template <class Call>
Result<Call> parse_call(std::string_view text, Spelling spelling) {
  Call call;
  GRIDFOLD_ASSIGN(const Json object,
                  spelling == Spelling::url ? object_in_url(text, members_of(call)) : object_in_body(text));
  GRIDFOLD_TRY(fill_call(object, call));
  return call;
}

template Result<JobCall> parse_call(std::string_view, Spelling);
template Result<StandingCall> parse_call(std::string_view, Spelling);
template Result<InquiryCall> parse_call(std::string_view, Spelling);
template Result<InviteRequest> parse_call(std::string_view, Spelling);
template Result<ClusterOrder> parse_call(std::string_view, Spelling);
template Result<StoreCheck> parse_call(std::string_view, Spelling);
template Result<DropCall> parse_call(std::string_view, Spelling);
template Result<AccessCall> parse_call(std::string_view, Spelling);

}  // namespace gridfold::api
