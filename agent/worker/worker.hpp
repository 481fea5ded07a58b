// A node's part in running stages: shares its slots among them, and measures its speed for each kind of job.
// A state machine: messages, events and the time come in; messages and effects go out.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "agent/worker/effects.hpp"
#include "agent/worker/stage_work.hpp"
#include "coordinator/queueing/job_queue.hpp"

namespace gridfold {

inline constexpr std::uint32_t kMaxOpenStages = 64;  // Each pins a snapshot and holds output; a further one is refused.

// Beyond its slots, while programs hold them all. Each costs the memory of a sandbox.
inline constexpr std::uint32_t kSpareProgramSlots = 2;

class Worker {
 public:
  Worker(NodeId self, std::uint32_t slots, const QueueSettings& queues = {})
      : self_(self), slots_(slots), queue_(queues, slots) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  // Takes Start, Lend, Input, Claim, Verdict, Spent, Forfeit, Route, Close, and the Partials that it is to reduce.
  void receive(NodeId from, JobMessage message, Instant now);
  void handle(StageId stage, const WorkerEvent& event, Instant now);

  // Messages to or from `peer` may have been lost.
  void on_lost(NodeId peer, Instant now);

  void observe(const LoadSample& sample, Instant now);

  struct Tasks {
    std::uint32_t queued = 0;
    std::uint32_t running = 0;
  };
  [[nodiscard]] Tasks tasks_of(std::uint64_t job) const;  // Of all for 0.
  [[nodiscard]] const JobQueue& queue() const { return queue_; }
  [[nodiscard]] const AttemptLog& attempts() const { return log_; }

  [[nodiscard]] bool is_open(StageId stage) const { return stages_.contains(stage); }

  void tick(Instant now);
  [[nodiscard]] Instant next_tick() const;

  [[nodiscard]] WorkerOutput take_output() {
    logged_effects_ = 0;
    return std::exchange(output_, {});
  }

  // With every slot busy, by job kind.
  [[nodiscard]] std::map<std::string, BytesPerSecond, std::less<>> speeds() const;

 private:
  struct Run {
    std::string kind;
    std::uint64_t bytes = 0;
    const QueuedJob* job = nullptr;
    StageId stage{};
    bool is_program = false;
  };

  void fill_slots(Instant now);
  [[nodiscard]] bool has_slot_for(StageId stage) const;
  [[nodiscard]] std::uint64_t job_of(StageId stage) const;  // 0 once it is released.

  NodeId self_;
  std::uint32_t slots_;
  WorkerOutput output_;
  WarmJobs jobs_;
  std::map<StageId, StageWork> stages_;
  std::set<StageId> program_stages_;
  JobQueue queue_;
  std::map<StageId, const QueuedJob*> queued_;  // One for each of `stages_`.
  AttemptLog log_;
  std::size_t logged_effects_ = 0;
  std::map<RunId, Run> runs_;
  std::uint64_t runs_started_ = 0;
  std::map<std::string, SpeedMeter> speeds_;
};

}  // namespace gridfold
