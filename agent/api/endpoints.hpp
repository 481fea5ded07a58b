// The API's endpoints: turns one HTTP request into one call on the service.
#pragma once

#include "agent/api/service.hpp"
#include "agent/api/socket.hpp"

namespace gridfold::api {

inline constexpr std::string_view kJobsPath = "/v1/jobs";
inline constexpr std::string_view kInquiriesPath = "/v1/inquiries";
inline constexpr std::string_view kImportsPath = "/v1/imports";
inline constexpr std::string_view kDropsPath = "/v1/drops";
inline constexpr std::string_view kChecksPath = "/v1/checks";
inline constexpr std::string_view kStatusPath = "/v1/status";
inline constexpr std::string_view kInvitationsPath = "/v1/invitations";
inline constexpr std::string_view kOrdersPath = "/v1/orders";

// Reads the request with the socket's own patience; a file or a result may then stall for `stream_patience`.
void serve_request(Socket& socket, Service& service, Duration stream_patience);

void send_error(Socket& socket, unsigned status, const Error& error);

}  // namespace gridfold::api
