// Whether a member of a cluster takes a job on, and what its audit log says of jobs. Used on the event loop's thread.
#pragma once

#include "agent/node/membership.hpp"
#include "schema/jobs_generated.h"

namespace gridfold {

// For a job that is asked at this node. The other nodes check its signature whatever this says.
[[nodiscard]] Result<> admit_job(Membership& membership, const JobRequest& request);

void audit_stage(Membership& membership, const wire::BriefT& brief);  // Of another node's job.

}  // namespace gridfold
