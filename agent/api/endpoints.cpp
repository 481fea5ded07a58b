#include "agent/api/endpoints.hpp"

#include <algorithm>
#include <array>

#include "agent/api/import_url.hpp"
#include "agent/api/job_effects.hpp"
#include "agent/api/messages.hpp"
#include "agent/api/server.hpp"
#include "agent/api/status_json.hpp"
#include "schema/text.hpp"

namespace gridfold::api {
namespace {

constexpr std::size_t kMaxCallBytes = 1'000'000;  // Of a JSON body: several times the longest query. More is refused.

Result<> ask_for_body(Request& request) {
  if (!std::exchange(request.head.expects_continue, false)) return {};
  return request.socket.write("HTTP/1.1 100 Continue\r\n\r\n");
}

// A GET has in its URL what a POST has in its body.
template <class Call>
Result<Call> read_call(Request& request) {
  if (request.head.method == "GET") return parse_call<Call>(request.head.query(), Spelling::url);
  GRIDFOLD_TRY(ask_for_body(request));
  GRIDFOLD_ASSIGN(const std::string body, request.reader.read_all(kMaxCallBytes));
  return parse_call<Call>(body.empty() ? "{}" : body);
}

template <class Answer>
Result<> send_json(Request& request, const Result<Answer>& answer) {
  if (!answer) return Failure(answer.error());
  return request.reply.whole(kOk, kJsonType, to_json(*answer));
}

Result<> send_rows(Request& request, std::string_view format, const Reply::Produce& produce) {
  request.socket.set_patience(request.stream_patience);
  return request.reply.rows(format, produce);
}

// For rows that may be long in coming.
Result<> send_job_rows(Request& request, std::string_view format, const Reply::Produce& produce) {
  if (request.gate == nullptr) return send_rows(request, format, produce);
  if (const Gate::Pass pass = request.gate->admit_job()) return send_rows(request, format, produce);
  request.reply.refuse(kUnavailable, busy_with(kMaxNetworkJobs));
  return {};
}

Result<> serve_job(Request& request) {
  GRIDFOLD_ASSIGN(JobCall call, read_call<JobCall>(request));
  if (request.gate != nullptr || request.head.method == "GET") {
    if (const Result<> reads = check_only_reads(call.request); !reads) {
      request.reply.refuse(kForbidden, reads.error());
      return {};
    }
  }
  call.request.exported = request.gate != nullptr && request.gate->has_tls();
  return send_job_rows(request, call.format, [&](ResultSink& sink) {
    const Instant start = std::chrono::steady_clock::now();
    Result<JobReport> outcome =
        request.site.service.run(call.request, sink, [&] { return request.socket.is_hung_up(); });
    request.site.jobs.count(outcome, std::chrono::steady_clock::now() - start);
    return outcome;
  });
}

Result<> serve_inquiry(Request& request) {
  GRIDFOLD_ASSIGN(const InquiryCall call, read_call<InquiryCall>(request));
  const auto send = call.inquiry.about == "result" ? send_job_rows : send_rows;
  return send(request, call.format, [&](ResultSink& sink) {
    return request.site.service.inquire(call.inquiry, sink, [&] { return request.socket.is_hung_up(); });
  });
}

// A command must see what the one before it did, so only callers over TCP share a status.
Result<std::shared_ptr<const FleetStatus>> status_for(Request& request) {
  SharedStatus own;
  return (request.gate != nullptr ? request.site.status : own).get(request.site.service);
}

template <WithLinks kWithLinks>
Result<> serve_status(Request& request) {
  GRIDFOLD_ASSIGN(const auto status, status_for(request));
  return request.reply.streamed(kJsonType,
                                [&](const Output& output) { return write_status_json(*status, kWithLinks, output); });
}

Result<> serve_health(Request& request) {
  GRIDFOLD_ASSIGN(const auto status, status_for(request));
  const Health health = health_of(*status);
  return request.reply.whole(health.problems.empty() ? kOk : kUnavailable, kJsonType, to_json(health));
}

Result<> serve_metrics(Request& request) {
  GRIDFOLD_ASSIGN(const auto status, status_for(request));
  return request.reply.whole(kOk, kMetricsType, metrics_text(*status, request.site.jobs));
}

Result<> serve_description(Request& request) { return request.reply.file(*find_web_file(kOpenApiFile), request.head); }

Result<> serve_import(Request& request) {
  GRIDFOLD_ASSIGN(const ImportRequest call, parse_import_query(request.head.query()));
  request.socket.set_patience(request.stream_patience);
  return send_json(request, request.site.service.import(call, [&](std::span<char> buffer) -> Result<std::size_t> {
    GRIDFOLD_TRY(ask_for_body(request));
    return request.reader.read_some(buffer);
  }));
}

Result<> serve_drop(Request& request) {
  GRIDFOLD_ASSIGN(const DropCall call, read_call<DropCall>(request));
  GRIDFOLD_ASSIGN(const std::uint64_t rows, request.site.service.drop(call.table));
  return send_json<Dropped>(request, Dropped{rows});
}

Result<> serve_check(Request& request) {
  GRIDFOLD_ASSIGN(const StoreCheck call, read_call<StoreCheck>(request));
  return send_json(request, request.site.service.check_store(call));
}

Result<> serve_invitation(Request& request) {
  GRIDFOLD_ASSIGN(const InviteRequest call, read_call<InviteRequest>(request));
  GRIDFOLD_ASSIGN(std::string token, request.site.service.invite(call));
  return send_json<Invitation>(request, Invitation{std::move(token)});
}

Result<> serve_order(Request& request) {
  GRIDFOLD_ASSIGN(const ClusterOrder call, read_call<ClusterOrder>(request));
  GRIDFOLD_ASSIGN(std::string message, request.site.service.change_cluster(call));
  return send_json<ClusterChanged>(request, ClusterChanged{std::move(message)});
}

Result<> serve_standing_list(Request& request) { return send_json(request, request.site.service.standing_jobs({})); }

Result<> serve_standing_call(Request& request) {
  GRIDFOLD_ASSIGN(const StandingCall call, read_call<StandingCall>(request));
  return send_json(request, request.site.service.standing_jobs(call));
}

Result<> serve_access(Request& request) {
  return send_json(request, read_call<AccessCall>(request).and_then(request.site.access));
}

struct Endpoint {
  Route route;
  Result<> (*serve)(Request& request);
  bool takes_parameters = false;  // In its URL.
};

// Each is also in openapi.yaml.
constexpr auto kEndpoints = std::to_array<Endpoint>({
    {{"POST", kJobsPath, Reach::network}, serve_job},
    {{"GET", "/v1/query", Reach::network}, serve_job, true},
    {{"POST", kInquiriesPath, Reach::network}, serve_inquiry},
    {{"GET", kJobsPath, Reach::network}, serve_inquiry, true},
    {{"GET", kStatusPath, Reach::network}, serve_status<WithLinks::yes>},
    {{"GET", "/v1/nodes", Reach::network}, serve_status<WithLinks::no>},
    {{"GET", kStandingPath, Reach::network}, serve_standing_list},
    {{"GET", "/v1/health", Reach::network}, serve_health},
    {{"HEAD", "/v1/health", Reach::network}, serve_health},
    {{"GET", "/metrics", Reach::network}, serve_metrics},
    {{"GET", "/v1/openapi.yaml", Reach::network}, serve_description},
    {{"POST", kImportsPath}, serve_import, true},
    {{"POST", kDropsPath}, serve_drop},
    {{"POST", kChecksPath}, serve_check},
    {{"POST", kInvitationsPath}, serve_invitation},
    {{"POST", kOrdersPath}, serve_order},
    {{"POST", kStandingPath}, serve_standing_call},
    {{"POST", kAccessPath}, serve_access},
});

void refuse_unrouted(Reply& reply, std::string_view path) {
  std::string methods;
  std::vector<std::string> paths;
  for (const Route& route : routes()) {
    if (route.path == path) methods.append(methods.empty() ? "" : ", ").append(route.method);
    if (std::ranges::count(paths, route.path) == 0) paths.emplace_back(route.path);
  }
  if (methods.empty()) {
    reply.refuse(kNotFound, {Errc::usage, fmt::format("no endpoint {}; {}", path, suggest(path, paths, "endpoints"))});
  } else {
    reply.refuse(kWrongMethod, {Errc::usage, fmt::format("{} takes {}", path, methods)}, "Allow: " + methods + "\r\n");
  }
}

}  // namespace

std::vector<Route> routes() {
  std::vector<Route> all(kEndpoints.size());
  std::ranges::transform(kEndpoints, all.begin(), &Endpoint::route);
  return all;
}

Result<> answer(Request& request) {
  const std::string_view path = request.head.path();
  const auto* endpoint = std::ranges::find_if(kEndpoints, [&](const Endpoint& known) {
    return known.route.path == path && known.route.method == request.head.method;
  });
  if (endpoint == kEndpoints.end()) {
    refuse_unrouted(request.reply, path);
  } else if (request.gate != nullptr && endpoint->route.reach != Reach::network) {
    const std::string why = fmt::format("the token only reads, so {} is served only on the node's Unix socket", path);
    request.reply.refuse(kForbidden, {Errc::usage, why});
  } else if (!endpoint->takes_parameters && !request.head.query().empty()) {
    return fail(Errc::usage, "{} {} takes no parameters in the URL", request.head.method, path);
  } else {
    return endpoint->serve(request);
  }
  return {};
}

}  // namespace gridfold::api
