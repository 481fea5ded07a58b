// What a job would do besides reading.
#pragma once

#include "agent/api/service.hpp"

namespace gridfold {

[[nodiscard]] bool is_deletion(const JobRequest& request);

// Refuses a job that deletes, runs a user's program, or leaves a result on a node.
[[nodiscard]] Result<> check_only_reads(const JobRequest& request);

}  // namespace gridfold
