// The checks that need only the fleet's status, or its list of standing jobs.
#pragma once

#include "agent/api/standing_call.hpp"
#include "tools/doctor/finding.hpp"

namespace gridfold::doctor {

[[nodiscard]] Findings check_fleet(const FleetStatus& status);
[[nodiscard]] Findings check_standing_jobs(const StandingList& list);

}  // namespace gridfold::doctor
