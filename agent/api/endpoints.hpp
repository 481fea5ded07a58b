// The API's endpoints: turns one HTTP request into one call on the service.
#pragma once

#include <string_view>
#include <vector>

#include "agent/api/gate.hpp"
#include "agent/api/reply.hpp"
#include "agent/api/site.hpp"

namespace gridfold::api {

inline constexpr std::string_view kJobsPath = "/v1/jobs";
inline constexpr std::string_view kInquiriesPath = "/v1/inquiries";
inline constexpr std::string_view kImportsPath = "/v1/imports";
inline constexpr std::string_view kDropsPath = "/v1/drops";
inline constexpr std::string_view kChecksPath = "/v1/checks";
inline constexpr std::string_view kStatusPath = "/v1/status";
inline constexpr std::string_view kInvitationsPath = "/v1/invitations";
inline constexpr std::string_view kOrdersPath = "/v1/orders";
inline constexpr std::string_view kAccessPath = "/v1/access";
inline constexpr std::string_view kStandingPath = "/v1/standing";

inline constexpr std::string_view kOpenApiFile = "openapi.yaml";

enum class Reach : bool { unix_socket, network };  // The network may only read.

struct Route {
  std::string_view method;
  std::string_view path;
  Reach reach = Reach::unix_socket;
};

[[nodiscard]] std::vector<Route> routes();

// One whose head has been read, from a caller who may make it.
struct Request {
  Site& site;
  Gate* gate;  // Null on the Unix socket.
  Socket& socket;
  RequestReader& reader;
  HttpHead& head;
  Reply& reply;
  Duration stream_patience;  // For how long a file or a result may stall.
};

// An error is the caller's to send.
[[nodiscard]] Result<> answer(Request& request);

}  // namespace gridfold::api
