// What the API's endpoints answer from. An agent has one, for the Unix socket and TCP alike.
#pragma once

#include <functional>
#include <string>

#include "agent/api/metrics.hpp"
#include "agent/api/service.hpp"
#include "agent/api/shared_status.hpp"

namespace gridfold::api {

// How to reach an agent over TCP.
struct NetworkAccess {
  std::string url;  // With no slash at its end.
  std::string token;
  std::string certificate;  // The file for clients to trust; empty without TLS.

  // A browser sends no fragment, so the token gets into no request line and no log.
  [[nodiscard]] std::string dashboard_link() const { return url + "/#token=" + token; }
};

struct AccessCall {
  bool new_token = false;  // The old one stops working at once.
};

struct Site {
  Service& service;
  std::function<Result<NetworkAccess>(const AccessCall&)> access;
  JobTally jobs;
  SharedStatus status;
};

}  // namespace gridfold::api
