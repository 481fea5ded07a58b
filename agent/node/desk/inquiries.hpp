// Answers a user's questions about jobs with tables, so that each comes in every format of a query's result.
#pragma once

#include "agent/node/desk/job_desk.hpp"

namespace gridfold {

// As Service::inquire. It blocks, on the caller's thread.
[[nodiscard]] Result<JobReport> answer_inquiry(JobDesk& desk, const Inquiry& inquiry, ResultSink& sink,
                                               const std::function<bool()>& abandoned);

}  // namespace gridfold
