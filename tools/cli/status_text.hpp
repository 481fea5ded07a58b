// The fleet's status, laid out for people.
#pragma once

#include <string>

#include "agent/api/service.hpp"

namespace gridfold::cli {

// The coordinator, the nodes, what they hold, and the matrices of round trips and bandwidth.
[[nodiscard]] std::string status_text(const FleetStatus& status);

// On standard output, with the nodes that need attention in colour.
[[nodiscard]] Result<> write_status(const FleetStatus& status);

}  // namespace gridfold::cli
