// The statements that compute nothing from readings, as a job's stages and answer.
#pragma once

#include "agent/node/jobs/job_tables.hpp"

namespace gridfold {

// DELETE and DROP TABLE.
[[nodiscard]] Result<JobAnswer> answer_deletion(const JobContext& context, const JobRequest& request,
                                                StageRunner& stages, JobTables& tables);

// `steps` are from the job's kind.
[[nodiscard]] Result<JobAnswer> answer_explain(const JobContext& context, const JobRequest& request,
                                               StageRunner& stages, wire::BriefT brief, const Stage& stage,
                                               std::span<const std::string> steps);

}  // namespace gridfold
