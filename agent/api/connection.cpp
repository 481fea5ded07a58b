#include "agent/api/connection.hpp"

#include "agent/api/endpoints.hpp"
#include "agent/api/messages.hpp"

namespace gridfold::api {
namespace {

// The dashboard's files are the same on every node and hold no data, so they need no token.
const WebFile* dashboard_file(const HttpHead& head) {
  const std::string_view path = head.path();
  if (head.method != "GET" || !path.starts_with('/') || path.substr(1) == kOpenApiFile) return nullptr;
  return find_web_file(path == "/" ? "index.html" : path.substr(1));
}

// Until it has shown the token, a client has only a spare seat, and its body is not read.
Result<> answer_stranger(Request& request, Seat& seat, Gate& gate) {
  Reply& reply = request.reply;
  if (const Result<> own = gate.check_origin(request.head); !own) {
    reply.refuse(kForbidden, own.error());
  } else if (const WebFile* file = dashboard_file(request.head)) {
    return reply.file(*file, request.head);
  } else if (!gate.has_token(request.head)) {
    reply.refuse(kUnauthorized,
                 {Errc::usage,
                  "the token is missing or wrong; send the header Authorization: Bearer TOKEN, with the one that "
                  "gridfold api prints"},
                 "WWW-Authenticate: Bearer\r\n");
  } else if (const Gate::Pass pass = gate.admit_call(); !pass) {
    reply.refuse(kUnavailable, busy_with(kMaxNetworkCalls));
  } else if (seat.claim()) {
    return answer(request);
  }
  return {};
}

}  // namespace

void serve_connection(Socket& socket, Seat& seat, Site& site, Gate* gate, const ServerLimits& limits) {
  RequestReader reader(socket);
  for (bool may_be_idle = gate != nullptr;; may_be_idle = true) {
    Result<HttpHead> head = reader.read_head();
    if (!head && head.error().code == Errc::io && may_be_idle) return;
    if (!head) return send_error(socket, http_status(head.error().code), head.error());

    Reply reply(socket, [&] { return head->keeps_alive && reader.is_done(); });
    if (head->method == "HEAD") reply.leave_out_body();
    Request request{site, gate, socket, reader, *head, reply, limits.stream_patience};
    if (gate == nullptr && !seat.claim()) return;
    const Result<> answered = gate == nullptr ? answer(request) : answer_stranger(request, seat, *gate);
    if (!answered) reply.refuse(http_status(answered.error().code), answered.error());
    if (!reply.keeps_alive()) return;
    socket.set_patience(limits.request_patience);
    seat.offer();
  }
}

}  // namespace gridfold::api
