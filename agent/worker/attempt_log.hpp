// What a worker has run and sent lately, for users who inspect a job. It costs the job no message.
#pragma once

#include <deque>
#include <vector>

#include "agent/worker/effects.hpp"

namespace gridfold {

inline constexpr std::size_t kMaxLoggedAttempts = 4096;  // About 300 kB; the oldest that has ended makes room.

struct LoggedAttempt {
  // These numbers cross the network: add at the end.
  enum class What : std::uint8_t { task, repeat, input, partial };  // A repeat is a backup or a retry.
  enum class Outcome : std::uint8_t { running, done, failed, dropped };

  std::uint64_t job = 0;
  StageId stage{};
  std::uint64_t key = 0;  // The run, or a partial's wave.
  std::uint64_t bytes = 0;
  Instant start{};
  Instant end = kNever;
  NodeId holder{};
  NodeId to{};  // Of a transfer.
  std::uint32_t task = 0;
  std::uint32_t number = 0;
  What what = What::task;
  Outcome outcome = Outcome::running;
};

class AttemptLog {
 public:
  void begin(const LoggedAttempt& run) { open_.push_back(run); }

  // For all that the worker asks for, and all that it is told.
  void note(std::uint64_t job, const WorkerEffect& effect, Instant now);
  void note(std::uint64_t job, StageId stage, const WorkerEvent& event, Instant now);

  [[nodiscard]] std::vector<LoggedAttempt> of_job(std::uint64_t job) const;

 private:
  template <class Matches>
  void end(Matches matches, LoggedAttempt::Outcome outcome, Instant now);

  std::vector<LoggedAttempt> open_;
  std::deque<LoggedAttempt> ended_;
};

}  // namespace gridfold
