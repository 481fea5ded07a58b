#include "agent/worker/task_ledger.hpp"

#include <algorithm>
#include <tuple>

namespace gridfold {

TaskLedger::TaskLedger(NodeId self, std::uint64_t snapshot, std::span<const TaskSize> tasks, Mobility mobility)
    : self_(self), snapshot_(snapshot), mobility_(std::move(mobility)) {
  for (const TaskSize& task : tasks) {
    queue_.push_back(size());
    tasks_.push_back({.size = task});
    queued_bytes_ += task.bytes;
    queued_cached_ += task.cached ? 1 : 0;
  }
  if (mobility_.job) mobility_.job->tasks.resize(tasks.size());
  // Loans come from the back, so those that cost no bytes go first.
  std::ranges::stable_partition(
      queue_, [&](std::uint32_t task) { return tasks[task].kept_by == 0 && !whereabouts(task).runs_there; });
}

// A task that has failed once travels whole, since the copy may be what failed.
bool TaskLedger::is_kept_by(NodeId taker, std::uint32_t task) const {
  const auto place = std::ranges::find(mobility_.keepers, taker) - mobility_.keepers.begin();
  const bool kept = (tasks_[task].size.kept_by >> place & 1) != 0 || whereabouts(task).keeper == taker;
  return kept && tasks_[task].attempts <= 1U + tasks_[task].backups;
}

std::vector<std::uint32_t> TaskLedger::keepers_of_next_loan() const {
  std::vector<std::uint32_t> keepers;
  for (const NodeId keeper : mobility_.keepers) {
    if (!queue_.empty() && is_kept_by(keeper, queue_.back())) keepers.push_back(raw(keeper));
  }
  return keepers;
}

wire::Attempt TaskLedger::begin(std::uint32_t task, NodeId runner, bool apart,
                                std::optional<Instant> in_transit_since) {
  const std::uint32_t number = ++tasks_[task].attempts;
  open_.emplace(task, Open{runner, number, ++begun_, apart, in_transit_since});
  if (runner != self_) lent_[runner].insert(task);
  return {snapshot_, task, number};
}

std::optional<wire::Attempt> TaskLedger::start_here(bool apart) {
  if (queue_.empty()) return std::nullopt;
  const std::uint32_t task = queue_.front();
  queue_.pop_front();
  queued_bytes_ -= tasks_[task].size.bytes;
  queued_cached_ -= tasks_[task].size.cached ? 1 : 0;
  return begin(task, self_, apart, std::nullopt);
}

// One that the taker has, then one that has not moved yet, and last one that another taker is due to run.
std::deque<std::uint32_t>::const_iterator TaskLedger::next_loan(NodeId taker) const {
  if (!mobility_.job) return std::prev(queue_.end());
  const auto merit = [&](std::uint32_t task) {
    const Whereabouts place = whereabouts(task);
    return std::tuple(place.keeper == taker, place.runs_there == (place.keeper == taker), place.keeper == NodeId{});
  };
  return std::prev(std::ranges::max_element(queue_.rbegin(), queue_.rend(), {}, merit).base());
}

std::optional<wire::Attempt> TaskLedger::lend(NodeId taker, Instant now, bool renewal) {
  if (stays() || queue_.empty() || taker == self_ || failed_takers_.contains(taker)) return std::nullopt;
  if (lends_to(taker) && lent_.at(taker).size() >= kMaxLoansPerTaker) return std::nullopt;
  const auto next = next_loan(taker);
  const std::uint32_t task = *next;
  const bool is_there = whereabouts(task).keeper == taker;
  if (renewal && !(is_there && whereabouts(task).runs_there)) return std::nullopt;
  if (tasks_[task].size.cached || tasks_[task].attempts - tasks_[task].backups + 1 >= kMaxAttempts) return std::nullopt;
  queue_.erase(next);
  queued_bytes_ -= tasks_[task].size.bytes;
  return begin(task, taker, true, is_there ? std::nullopt : std::optional(now));
}

bool TaskLedger::may_back_up(std::uint32_t task) const {
  const auto first = open_.find(task);
  return !stays() && first != open_.end() && first->second.apart && tasks_[task].backups < kMaxBackups;
}

std::optional<wire::Attempt> TaskLedger::back_up(std::uint32_t task, NodeId runner, Instant now) {
  if (!may_back_up(task) || find(task, runner) != open_.end() || failed_takers_.contains(runner)) return std::nullopt;
  ++tasks_[task].backups;
  return begin(task, runner, true, runner == self_ ? std::nullopt : std::optional(now));
}

TaskLedger::OpenAttempts::const_iterator TaskLedger::find(std::uint32_t task, NodeId runner) const {
  const auto [first, last] = open_.equal_range(task);
  const auto found = std::find_if(first, last, [&](const auto& open) { return open.second.runner == runner; });
  return found == last ? open_.end() : found;
}

bool TaskLedger::is_current(NodeId runner, const wire::Attempt& attempt) const {
  const auto open = find(attempt.task(), runner);
  return attempt.snapshot() == snapshot_ && open != open_.end() && open->second.number == attempt.number();
}

bool TaskLedger::is_accepted(NodeId runner, const wire::Attempt& attempt) const {
  if (attempt.snapshot() != snapshot_ || attempt.task() >= size() || attempt.number() == 0) return false;
  return tasks_[attempt.task()].winner == runner && tasks_[attempt.task()].winning_number == attempt.number();
}

bool TaskLedger::is_last_chance(std::uint32_t task) const {
  return tasks_[task].attempts - tasks_[task].backups >= kMaxAttempts && open_.count(task) == 1;
}

// Inputs reach a taker one after another, so the time of the next begins now.
void TaskLedger::mark_delivered(NodeId taker, const wire::Attempt& attempt, Instant now) {
  for (auto& [task, open] : open_) {
    if (open.runner != taker || !open.in_transit_since) continue;
    const bool delivered = task == attempt.task() && open.number == attempt.number();
    open.in_transit_since = delivered ? std::nullopt : std::optional(now);
  }
}

void TaskLedger::end(OpenAttempts::const_iterator open) {
  if (open->second.runner != self_) lent_.at(open->second.runner).erase(open->first);
  open_.erase(open);
}

void TaskLedger::note_winner(std::uint32_t task, NodeId runner) {
  if (!mobility_.job) return;
  Whereabouts& place = mobility_.job->tasks[task];
  place.runs_there = runner != self_;
  if (!place.runs_there) return;
  place.keeper = runner;
  mobility_.job->has_loans = true;
}

wire::VerdictT TaskLedger::judge(NodeId runner, const wire::Attempt& attempt) {
  const std::uint32_t task = attempt.task();
  if (is_current(runner, attempt)) {
    failures_in_a_row_.erase(runner);
    tasks_[task].winner = runner;
    tasks_[task].winning_number = attempt.number();
    end(find(task, runner));
    for (auto rival = open_.find(task); rival != open_.end(); rival = open_.find(task)) {
      const Open& lost = rival->second;
      losers_.push_back({lost.runner, {snapshot_, task, lost.number}, lost.in_transit_since.has_value()});
      if (lost.runner != self_ && lost.runner != whereabouts(task).keeper) ++tasks_[task].moves_lost;
      end(rival);
    }
    note_winner(task, runner);
  }
  if (!is_accepted(runner, attempt)) return {.attempt = attempt};
  return {.attempt = attempt, .accepted = true, .backups = tasks_[task].backups, .moves_lost = tasks_[task].moves_lost};
}

void TaskLedger::requeue(std::uint32_t task) {
  tasks_[task].winning_number = 0;
  queue_.push_front(task);
  queued_bytes_ += tasks_[task].size.bytes;
  queued_cached_ += tasks_[task].size.cached ? 1 : 0;
  ++retries_;
}

void TaskLedger::give_up(std::uint32_t task, NodeId runner) {
  end(find(task, runner));
  if (!open_.contains(task)) requeue(task);
}

void TaskLedger::retry(NodeId runner, const wire::Attempt& attempt) {
  if (!is_current(runner, attempt)) return;
  if (runner != self_ && ++failures_in_a_row_[runner] >= kMaxTakerFailures) failed_takers_.insert(runner);
  if (mobility_.job && whereabouts(attempt.task()).keeper == runner) mobility_.job->tasks[attempt.task()] = {};
  give_up(attempt.task(), runner);
}

void TaskLedger::recall(NodeId taker) {
  const auto loans = lent_.find(taker);
  if (loans == lent_.end() || loans->second.empty()) return;
  failed_takers_.insert(taker);
  while (!loans->second.empty()) give_up(*loans->second.begin(), taker);
}

void TaskLedger::forfeit(NodeId taker, std::span<const wire::TaskSpan> covered) {
  if (taker == self_) return;
  failed_takers_.insert(taker);
  recall(taker);
  for (std::uint32_t task = 0; task < size(); ++task) {
    if (tasks_[task].winner != taker || tasks_[task].winning_number == 0) continue;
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
      if (!find(task, taker)->second.in_transit_since) continue;
      ++in_transit;
      bytes_in_transit += tasks_[task].size.bytes;
    }
    if (tasks.empty()) continue;
    loans.emplace_back(raw(taker), static_cast<std::uint32_t>(tasks.size()), in_transit, bytes, bytes_in_transit);
  }
  return loans;
}

std::vector<wire::StandingLoans> TaskLedger::standing_loans() const {
  if (!mobility_.job) return {};
  std::vector<wire::StandingLoans> loans;
  for (const std::uint32_t task : queue_) {
    const auto [keeper, runs_there] = whereabouts(task);
    if (!runs_there || failed_takers_.contains(keeper)) continue;
    auto sum = std::ranges::find(loans, raw(keeper), &wire::StandingLoans::taker);
    if (sum == loans.end()) sum = loans.emplace(sum);
    *sum = {raw(keeper), sum->tasks() + 1, sum->bytes() + tasks_[task].size.bytes};
  }
  return loans;
}

std::vector<wire::OpenAttempt> TaskLedger::open_attempts(Instant now) const {
  std::map<std::uint64_t, wire::OpenAttempt> in_order;
  for (const auto& [task, open] : open_) {
    if (!may_back_up(task)) continue;
    const auto seconds = static_cast<float>(to_seconds(now - open.in_transit_since.value_or(now)));
    in_order[open.order] = {tasks_[task].size.bytes, task, raw(open.runner), seconds,
                            open.in_transit_since.has_value()};
  }
  std::vector<wire::OpenAttempt> attempts;
  attempts.reserve(in_order.size());
  for (const auto& [order, attempt] : in_order) attempts.push_back(attempt);
  return attempts;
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
