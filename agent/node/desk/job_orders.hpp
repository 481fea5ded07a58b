// What a user does about jobs that other nodes own: detach one, and cancel some. Both block, on the caller's thread.
#pragma once

#include "agent/node/desk/job_desk.hpp"

namespace gridfold {

inline constexpr Duration kOwnerPatience = std::chrono::seconds(20);  // Within that of the command for its agent.

// Hands the job to a node that stays up. The sink gets one row, with the job's name. `plan` is called where that node
// is only a member.
[[nodiscard]] Result<JobReport> detach_job(JobDesk& desk, const JobRequest& request,
                                           const std::function<Result<wire::MandateT>()>& plan, ResultSink& sink);

// Gives what has been done, in words.
[[nodiscard]] Result<std::string> cancel_jobs(JobDesk& desk, const std::vector<std::string>& names);

// The job as its owner has it in `answer`.
[[nodiscard]] Result<wire::JobEntryT> entry_in(const wire::DeskAnswerT& answer, const OwnedJobName& job);

}  // namespace gridfold
