// A worker as a runner of tasks, its own and borrowed ones.
#include <algorithm>

#include "agent/worker/stage_work.hpp"
#include "schema/limits.hpp"
#include "schema/loan_limits.hpp"

namespace gridfold {
namespace {

// Loans whose input is here from an earlier round hold only a few words each while they wait. More are declined.
constexpr std::size_t kMaxRenewedLoans = 4096;

std::uint64_t blob_bytes(const wire::InputT& input) {
  std::uint64_t bytes = 0;
  for (const wire::InputSplitT& split : input.splits) {
    for (const wire::InputColumnT& column : split.columns) bytes += column.blob.size();
  }
  return bytes;
}

bool would_recur(const Error& error) { return error.code == Errc::bad_input || error.code == Errc::limit; }

}  // namespace

bool StageWork::Assignment::is(NodeId of, const wire::Attempt& other) const {
  return holder == of && attempt.snapshot() == other.snapshot() && attempt.task() == other.task() &&
         attempt.number() == other.number();
}

void StageWork::cancel(NodeId holder, const wire::Attempt& attempt, Instant now) {
  const auto waiting =
      std::ranges::find_if(borrowed_, [&](const Borrowed& entry) { return entry.task.is(holder, attempt); });
  if (waiting != borrowed_.end()) {
    borrowed_bytes_ -= waiting->task.size.bytes;
    borrowed_.erase(waiting);
  }
  const auto run = std::ranges::find_if(running_, [&](const auto& entry) { return entry.second.is(holder, attempt); });
  if (run != running_.end()) {
    // A node that has just been too slow must not pass for fast again.
    const Assignment& task = run->second;
    if (speed_.bytes_per_second() > 0 && overdue_seconds(task, now) > 0)
      speed_.observe(task.size.bytes, now - task.started);
    port_.emit(effect::Cancel{run->first});
    running_.erase(run);
  }
  report_by(now);
}

// Until a task has finished, all the time so far.
double StageWork::overdue_seconds(const Assignment& task, Instant now) const {
  if (task.size.cached) return 0;
  const double speed = speed_.bytes_per_second();
  return to_seconds(now - task.started) - (speed > 0 ? static_cast<double>(task.size.bytes) / speed : 0);
}

void StageWork::on(NodeId from, wire::InputT& input, Instant now) {
  const double bytes = static_cast<double>(borrowed_bytes_) + static_cast<double>(input.bytes);
  const bool renewed = job_ && input.kept;
  if (renewed) input.splits = std::vector<wire::InputSplitT>();
  const bool has_room =
      renewed ? borrowed_.size() < kMaxRenewedLoans : kBorrowingLimit.admits(borrowed_.size() + 1, bytes);
  if (!ledger_ || ledger_->stays() || gone_.contains(from) || blob_bytes(input) > input.bytes || !has_room) {
    return port_.send(from, wire::ClaimT{.attempt = input.attempt, .succeeded = false});
  }
  if (lenders_.insert(from).second) report_by(now);
  borrowed_bytes_ += input.bytes;
  borrowed_.push_back(
      {{from, input.attempt, {input.bytes, input.rows, input.kept}}, std::move(input.splits), input.contents});
}

void StageWork::on(NodeId from, const wire::VerdictT& verdict, Instant now) {
  if (!verdict.accepted) cancel(from, verdict.attempt, now);
  const auto claim =
      std::ranges::find_if(claimed_, [&](const auto& entry) { return entry.second.is(from, verdict.attempt); });
  if (claim == claimed_.end()) return;
  port_.emit(effect::Settle{claim->first, verdict.accepted});
  if (verdict.accepted) outflow_.cover(from, verdict, claim->second.size, claim->second.took);
  if (verdict.accepted && job_) job_->has_loans = true;
  claimed_.erase(claim);
}

void StageWork::on(NodeId from, const wire::SpentT& /*spent*/, Instant now) {
  lenders_.erase(from);
  report_by(now);
}

void StageWork::abandon_loans_from(NodeId holder) {
  gone_.insert(holder);
  lenders_.erase(holder);
  std::erase_if(borrowed_, [&](const Borrowed& waiting) {
    if (waiting.task.holder == holder) borrowed_bytes_ -= waiting.task.size.bytes;
    return waiting.task.holder == holder;
  });
  std::erase_if(claimed_, [&](const auto& claim) {
    if (claim.second.holder == holder) port_.emit(effect::Settle{claim.first, false});
    return claim.second.holder == holder;
  });
}

// A short first task that went into making groups says nothing of later ones, which will find them ready.
void StageWork::measure(const Assignment& task, const event::Ran& ran, Instant now) {
  const bool made_groups =
      output_size_.awaits_first_tasks() && ran.output_growth > std::max<std::uint64_t>(task.size.bytes, kMegabyte);
  output_size_.observe(task.size.bytes, ran.output_growth);
  if (made_groups && task.holder == self_ && !job_ && now < opened_ + 4 * kWarmUp) {
    report_at_ = kNever;
    quiet_until_ = now + kWarmUp;
    return report_by(now);
  }
  if (speed_.bytes_per_second() == 0) report_by(now);
  speed_.observe(task.size.bytes, ran.took);
}

void StageWork::on(const event::Ran& ran, Instant now) {
  const auto entry = running_.extract(ran.run);
  if (entry.empty()) return;
  Assignment& task = entry.mapped();
  task.took = ran.took;
  const bool own = task.holder == self_;
  if (ran.error && (ran.spoiled || (own && (would_recur(*ran.error) || ledger_->is_last_chance(task.attempt.task())))))
    return on(event::Broke{*ran.error}, now);
  outflow_.set_crowded(ran.crowded);
  if (task.size.cached) {
    output_size_.add(ran.output_growth);
  } else if (!ran.error) {
    measure(task, ran, now);
  }
  if (!own) {
    port_.send(task.holder, wire::ClaimT{.attempt = task.attempt, .succeeded = !ran.error});
    if (!ran.error) claimed_.emplace(ran.run, task);
    if (gone_.contains(task.holder)) abandon_loans_from(task.holder);
    report_by(now);
  } else if (ran.error) {
    ledger_->retry(self_, task.attempt);
  } else {
    if (task.apart) port_.emit(effect::Settle{ran.run, true});
    outflow_.cover(self_, judge(self_, task.attempt, now), task.size, task.took);
  }
  if (own && ledger_->queued_tasks() == 0) report_by(now);
}

bool StageWork::can_start_task() const {
  return !over_ && ledger_ && !outflow_.is_crowded() && running_.size() < slots_ &&
         (!borrowed_.empty() || ledger_->queued_tasks() > 0);
}

Candidate StageWork::next_task(const QueuedJob& job) const {
  const Assignment* borrowed = borrowed_.empty() ? nullptr : &borrowed_.front().task;
  return {.job = &job,
          .bytes_left = ledger_->queued_bytes() + borrowed_bytes_,
          .rows = (borrowed != nullptr ? borrowed->size : ledger_->size_of(ledger_->next_here())).rows,
          .tasks_left = queued_tasks(),
          .is_repeat = borrowed != nullptr ? borrowed->attempt.number() > 1 : ledger_->was_tried(ledger_->next_here()),
          .is_lending = shipping_bytes_ > 0};
}

std::uint32_t StageWork::queued_tasks() const {
  return (ledger_ ? ledger_->queued_tasks() : 0) + static_cast<std::uint32_t>(borrowed_.size());
}

// Borrowed tasks go first: they hold memory, and no other node can take them on.
LoggedAttempt StageWork::start_task(RunId run, Instant now) {
  Assignment task;
  if (borrowed_.empty()) {
    const bool apart =
        speculate_ && ledger_->queued_cached_tasks() == 0 &&
        backup_gate_.admits(ledger_->queued_tasks(), ledger_->queued_bytes(), slots_, speed_.bytes_per_second());
    const wire::Attempt attempt = *ledger_->start_here(apart);
    task = {self_, attempt, ledger_->size_of(attempt.task()), apart};
  } else {
    task = borrowed_.front().task;
    const std::optional<NodeId> copy_of = task.size.kept_by != 0 ? std::optional(task.holder) : std::nullopt;
    const MovedTask moved{task.holder, borrowed_.front().contents, task.attempt.task()};
    if (task.holder != self_) port_.emit(effect::RunBorrowed{run, std::move(borrowed_.front().splits), copy_of, moved});
    borrowed_.pop_front();
    borrowed_bytes_ -= task.size.bytes;
  }
  if (task.holder == self_) port_.emit(effect::RunOwn{run, task.attempt.task(), task.apart});
  task.started = now;
  running_.emplace(run, task);
  return {.stage = port_.stage,
          .key = raw(run),
          .bytes = task.size.bytes,
          .start = now,
          .holder = task.holder,
          .task = task.attempt.task(),
          .number = task.attempt.number(),
          .what = task.attempt.number() > 1 ? LoggedAttempt::What::repeat : LoggedAttempt::What::task};
}

}  // namespace gridfold
