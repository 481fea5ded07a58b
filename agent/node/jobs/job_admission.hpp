// Whether a node takes a job on, and what its audit log says of jobs. A membership is used on the event loop's thread.
#pragma once

#include <deque>
#include <string>
#include <tuple>

#include "agent/node/membership.hpp"
#include "schema/jobs_generated.h"

namespace gridfold {

[[nodiscard]] Result<> check_place_in_queue(const JobRequest& request);
[[nodiscard]] std::string request_text(const JobRequest& request);  // About as it was typed.

// For a job that is asked at this node. The other nodes check its signature whatever this says.
[[nodiscard]] Result<> admit_job(Membership& membership, const JobRequest& request);

// The latest jobs of several rounds, each with its owner and what the log says of it.
using AuditedJobs = std::deque<std::tuple<std::uint64_t, NodeId, std::string>>;

// Of another node's job. The rounds of one job get one line.
void audit_stage(Membership& membership, const wire::BriefT& brief, AuditedJobs& audited);

}  // namespace gridfold
