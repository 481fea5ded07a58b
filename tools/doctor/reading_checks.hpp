// The checks that query the readings.
#pragma once

#include "agent/api/service.hpp"
#include "tools/doctor/finding.hpp"

namespace gridfold::doctor {

// Checks every table in `status` by SQL jobs with the options of `job`. A job that fails is itself a finding.
[[nodiscard]] Findings check_readings(Service& service, const FleetStatus& status, JobRequest job, std::int64_t now);

}  // namespace gridfold::doctor
