// A holder's account of its own tasks in one stage: which wait, which run where, and the one attempt that counts.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "schema/job_message.hpp"

namespace gridfold {

struct TaskSize {
  std::uint64_t bytes = 0;
  std::uint64_t rows = 0;
};

// A task that has had this many attempts is lent no more, and the stage fails if it fails again at home.
inline constexpr std::uint32_t kMaxAttempts = 3;

class TaskLedger {
 public:
  // `snapshot` tells this set of tasks from any other that the node pins for the same stage, as after a restart.
  TaskLedger(NodeId self, std::uint64_t snapshot, std::span<const TaskSize> tasks);

  [[nodiscard]] std::uint64_t snapshot() const { return snapshot_; }
  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(tasks_.size()); }
  [[nodiscard]] TaskSize size_of(std::uint32_t task) const { return tasks_[task].size; }
  [[nodiscard]] std::uint32_t queued_tasks() const { return static_cast<std::uint32_t>(queue_.size()); }
  [[nodiscard]] std::uint64_t queued_bytes() const { return queued_bytes_; }

  // Starts an attempt at the next task on the holder itself. Tasks that failed come first.
  [[nodiscard]] std::optional<wire::Attempt> start_here();

  // Starts an attempt at the last task on `taker`, unless that has failed a task before.
  [[nodiscard]] std::optional<wire::Attempt> lend(NodeId taker);

  void mark_delivered(const wire::Attempt& attempt);

  // Whether `attempt` is the one running on `runner`, or was accepted before and the verdict lost. At most one attempt
  // at a task is accepted, unless forfeited.
  [[nodiscard]] bool accept(NodeId runner, const wire::Attempt& attempt);

  // Queues the task again, if `attempt` is the one running on `runner`.
  void retry(NodeId runner, const wire::Attempt& attempt);

  // Queues again what is running on `taker`.
  void recall(NodeId taker);

  // Like `recall`, and also for the tasks accepted from `taker` that are not in `covered`.
  void forfeit(NodeId taker, std::span<const wire::TaskSpan> covered);

  [[nodiscard]] bool is_current(NodeId runner, const wire::Attempt& attempt) const;
  [[nodiscard]] bool lends_to(NodeId taker) const { return lent_.contains(taker); }
  [[nodiscard]] std::vector<wire::Loans> loans() const;
  [[nodiscard]] const std::set<NodeId>& failed_takers() const { return failed_takers_; }

  // The takers for which there is nothing more, each given once after its latest loan.
  [[nodiscard]] std::vector<NodeId> take_spent_takers();

  [[nodiscard]] std::uint32_t take_retries() { return std::exchange(retries_, 0); }

 private:
  enum class State : std::uint8_t { queued, in_transit, running, accepted };
  struct Task {
    TaskSize size;
    NodeId runner{};
    std::uint32_t attempts = 0;
    State state = State::queued;
  };

  [[nodiscard]] bool is_latest(NodeId runner, const wire::Attempt& attempt) const;
  wire::Attempt begin(std::uint32_t task, NodeId runner, State state);
  void requeue(std::uint32_t task);

  NodeId self_;
  std::uint64_t snapshot_;
  std::vector<Task> tasks_;
  std::deque<std::uint32_t> queue_;
  std::uint64_t queued_bytes_ = 0;
  std::map<NodeId, std::set<std::uint32_t>> lent_;  // Unfinished tasks, by taker; a taker stays until it is spent.
  std::set<NodeId> failed_takers_;
  std::uint32_t retries_ = 0;
};

}  // namespace gridfold
