#include "agent/worker/task_ledger.hpp"

#include <algorithm>

namespace gridfold {

TaskLedger::TaskLedger(NodeId self, std::uint64_t snapshot, std::span<const TaskSize> tasks)
    : self_(self), snapshot_(snapshot) {
  for (const TaskSize& task : tasks) {
    queue_.push_back(size());
    tasks_.push_back({.size = task});
    queued_bytes_ += task.bytes;
  }
}

wire::Attempt TaskLedger::begin(std::uint32_t task, NodeId runner, State state) {
  Task& begun = tasks_[task];
  begun.runner = runner;
  begun.state = state;
  queued_bytes_ -= begun.size.bytes;
  return {snapshot_, task, ++begun.attempts};
}

std::optional<wire::Attempt> TaskLedger::start_here() {
  if (queue_.empty()) return std::nullopt;
  const std::uint32_t task = queue_.front();
  queue_.pop_front();
  return begin(task, self_, State::running);
}

std::optional<wire::Attempt> TaskLedger::lend(NodeId taker) {
  if (queue_.empty() || taker == self_ || failed_takers_.contains(taker)) return std::nullopt;
  const std::uint32_t task = queue_.back();
  if (tasks_[task].attempts + 1 >= kMaxAttempts) return std::nullopt;
  queue_.pop_back();
  lent_[taker].insert(task);
  return begin(task, taker, State::in_transit);
}

bool TaskLedger::is_latest(NodeId runner, const wire::Attempt& attempt) const {
  if (attempt.snapshot() != snapshot_ || attempt.task() >= size()) return false;
  const Task& task = tasks_[attempt.task()];
  return task.state != State::queued && task.runner == runner && task.attempts == attempt.number();
}

bool TaskLedger::is_current(NodeId runner, const wire::Attempt& attempt) const {
  return is_latest(runner, attempt) && tasks_[attempt.task()].state != State::accepted;
}

void TaskLedger::mark_delivered(const wire::Attempt& attempt) {
  Task& task = tasks_[attempt.task()];
  if (is_current(task.runner, attempt)) task.state = State::running;
}

bool TaskLedger::accept(NodeId runner, const wire::Attempt& attempt) {
  if (!is_latest(runner, attempt)) return false;
  tasks_[attempt.task()].state = State::accepted;
  if (const auto loans = lent_.find(runner); loans != lent_.end()) loans->second.erase(attempt.task());
  return true;
}

void TaskLedger::requeue(std::uint32_t task) {
  Task& failed = tasks_[task];
  if (const auto loans = lent_.find(failed.runner); loans != lent_.end()) loans->second.erase(task);
  if (failed.runner != self_) failed_takers_.insert(failed.runner);
  failed.state = State::queued;
  queue_.push_front(task);
  queued_bytes_ += failed.size.bytes;
  ++retries_;
}

void TaskLedger::retry(NodeId runner, const wire::Attempt& attempt) {
  if (is_current(runner, attempt)) requeue(attempt.task());
}

void TaskLedger::recall(NodeId taker) {
  const auto loans = lent_.find(taker);
  while (loans != lent_.end() && !loans->second.empty()) requeue(*loans->second.begin());
}

void TaskLedger::forfeit(NodeId taker, std::span<const wire::TaskSpan> covered) {
  if (taker == self_) return;
  failed_takers_.insert(taker);
  for (std::uint32_t task = 0; task < size(); ++task) {
    if (tasks_[task].runner != taker || tasks_[task].state == State::queued) continue;
    const auto holds_task = [task](const wire::TaskSpan& span) { return task - span.first() < span.count(); };
    if (std::ranges::none_of(covered, holds_task)) requeue(task);
  }
}

std::vector<wire::Loans> TaskLedger::loans() const {
  std::vector<wire::Loans> loans;
  for (const auto& [taker, tasks] : lent_) {
    std::uint32_t in_transit = 0;
    std::uint64_t bytes = 0;
    std::uint64_t bytes_in_transit = 0;
    for (const std::uint32_t task : tasks) {
      bytes += tasks_[task].size.bytes;
      if (tasks_[task].state != State::in_transit) continue;
      ++in_transit;
      bytes_in_transit += tasks_[task].size.bytes;
    }
    if (tasks.empty()) continue;
    loans.emplace_back(raw(taker), static_cast<std::uint32_t>(tasks.size()), in_transit, bytes, bytes_in_transit);
  }
  return loans;
}

std::vector<NodeId> TaskLedger::take_spent_takers() {
  std::vector<NodeId> spent;
  for (const auto& [taker, tasks] : lent_) {
    if (tasks.empty() && (queue_.empty() || failed_takers_.contains(taker))) spent.push_back(taker);
  }
  for (const NodeId taker : spent) lent_.erase(taker);
  return spent;
}

}  // namespace gridfold
