// The checks that need only the fleet's status.
#pragma once

#include "agent/api/service.hpp"
#include "tools/doctor/finding.hpp"

namespace gridfold::doctor {

[[nodiscard]] Findings check_fleet(const FleetStatus& status);

}  // namespace gridfold::doctor
