// A live fleet's measurements as a scenario, which `gridfold sim` and `gridfold lab` read.
#pragma once

#include <string>

#include "agent/api/service.hpp"

namespace gridfold::cli {

// The job reads all that the nodes hold. Fails where no node that is up has been heard from.
[[nodiscard]] Result<std::string> status_scenario(const FleetStatus& status);

}  // namespace gridfold::cli
