// One client's requests to the API, each taken through the gate to its endpoint.
#pragma once

#include "agent/api/gate.hpp"
#include "agent/api/server.hpp"
#include "agent/api/site.hpp"

namespace gridfold::api {

// `gate` is null on the Unix socket, whose callers may do everything.
void serve_connection(Socket& socket, Seat& seat, Site& site, Gate* gate, const ServerLimits& limits);

}  // namespace gridfold::api
