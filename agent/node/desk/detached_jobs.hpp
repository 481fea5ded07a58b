// Runs the jobs that this node owns for others, each on a thread, and keeps their results in its folder.
#pragma once

#include <atomic>
#include <filesystem>
#include <list>
#include <mutex>
#include <thread>

#include "agent/node/desk/job_book.hpp"

namespace gridfold {

inline constexpr std::size_t kMaxDetachedJobs = 16;  // Running at once; each has a thread, and a merge in memory.

// The oldest makes room, as it does for the limit on bytes. As many jobs that gave no result are remembered beside.
inline constexpr std::size_t kMaxKeptResults = 100;

inline constexpr std::uint32_t kMaxStoredFrameBytes = 32U << 20;  // The agent that fetches a result holds one whole.

class ResultTally;

[[nodiscard]] inline bool has_result(const wire::JobEntryT& job) {
  return job.detached && job.state == wire::JobState::done;
}

class DetachedJobs {
 public:
  using Run = std::function<Result<JobReport>(const JobRequest&, ResultSink&, const std::function<bool()>& abandoned)>;

  // Enters the jobs of earlier lives in `book`, which outlives it.
  DetachedJobs(const std::filesystem::path& node_folder, std::uint64_t max_bytes, JobBook& book, Run run);

  [[nodiscard]] Result<> start(const JobRequest& request, const std::string& asked_by);

  // Ends the jobs, and waits for them. None starts afterwards.
  void stop();

  void remove(std::uint32_t id);  // A job that has ended, with its result.

  // The next of a finished job's frames, as api::FrameWriter wrote them; empty at their end.
  [[nodiscard]] Result<Bytes> read(std::uint32_t id, std::uint64_t offset) const;

 private:
  struct Thread {
    std::atomic<bool> done = false;
    std::jthread thread;
  };

  void load();
  void serve(const JobRequest& request);
  [[nodiscard]] Result<JobReport> run_to_file(const JobRequest& request, ResultTally& tally);
  [[nodiscard]] Result<> save(const wire::JobEntryT& entry) const;
  void make_room(const wire::JobEntryT& newcomer);
  [[nodiscard]] std::filesystem::path file_of(std::uint32_t id, std::string_view ending) const;

  std::filesystem::path folder_;
  std::uint64_t max_bytes_;
  JobBook& book_;
  Run run_;
  std::mutex shelving_;
  std::mutex starting_;
  std::atomic<bool> stopping_ = false;
  std::list<Thread> threads_;
};

}  // namespace gridfold
