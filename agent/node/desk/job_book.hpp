// The jobs that a node owns, and a bounded history of them. Safe to use from any thread.
#pragma once

#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "agent/api/service.hpp"
#include "schema/desk_generated.h"

namespace gridfold {

// The oldest of its sort makes room. Detached ones stay as long as their results.
inline constexpr std::size_t kMaxEndedJobs = 100;
inline constexpr std::size_t kMaxEndedStandingRuns = 20;

[[nodiscard]] std::uint32_t new_job_id();  // Never 0.

// A job's name for users, such as "north-3fa85c01", says who owns it.
struct OwnedJobName {
  std::string owner;
  std::uint32_t id = 0;

  [[nodiscard]] static Result<OwnedJobName> parse(const std::string& text);
  [[nodiscard]] std::string text() const;
};

// What `run` gives. An exception, as from running out of memory, ends only the job.
[[nodiscard]] Result<JobReport> outcome_of_job(const std::function<Result<JobReport>()>& run);

class JobBook {
 public:
  void open(const JobRequest& request, const std::string& asked_by);

  // Gives what `close` will enter. `outcome` says who cancelled the job, if anyone did.
  [[nodiscard]] wire::JobEntryT ending(std::uint32_t id, Result<JobReport>& outcome) const;
  void close(wire::JobEntryT entry);  // Also for one of an earlier life.
  void forget(std::uint32_t id);

  // The job ends when its driver next looks. False where it is not running, or already cancelled.
  bool cancel(std::uint32_t id, const std::string& by);
  [[nodiscard]] bool is_cancelled(std::uint32_t id) const;

  [[nodiscard]] std::vector<wire::JobEntryT> entries(std::uint32_t id = 0) const;  // All of them for 0.

 private:
  struct Running {
    wire::JobEntryT entry;
    Instant started;
    std::string cancelled_by;

    [[nodiscard]] wire::JobEntryT now() const;
  };

  mutable std::mutex mutex_;
  std::map<std::uint32_t, Running> running_;
  std::deque<wire::JobEntryT> ended_;
};

}  // namespace gridfold
