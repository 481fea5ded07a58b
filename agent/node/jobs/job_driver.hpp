// Takes one job from request to rows on its caller's thread: plans it, has its stage run, and does the last merge.
#pragma once

#include <functional>

#include "agent/node/jobs/job_context.hpp"
#include "schema/desk_generated.h"

namespace gridfold {

// As Service::run.
[[nodiscard]] Result<JobReport> drive_job(const JobContext& context, const JobRequest& request, ResultSink& sink,
                                          const std::function<bool()>& abandoned);

// Plans a job that a member is to own, and runs the subqueries that its plan needs. Owner and expiry are left open.
[[nodiscard]] Result<wire::MandateT> plan_mandate(const JobContext& context, const JobRequest& request,
                                                  const std::function<bool()>& abandoned);

}  // namespace gridfold
