#include "agent/worker/stage_work.hpp"

#include <algorithm>

#include "schema/loan_limits.hpp"

namespace gridfold {
namespace {

using namespace std::chrono_literals;

// A stage that ends within this time is not worth moving, and the coordinator hears nothing of it.
constexpr Duration kQuietStart = 10ms;

// A busy worker reports several times in the time it has left, so the coordinator's picture sharpens towards the end.
constexpr int kReportsPerBacklog = 8;
constexpr Duration kMinReportGap = 10ms;
constexpr Duration kMaxReportGap = 1s;

constexpr double kMaxOutputForecast = 1e18;  // Fits the report, and is beyond any cap.

constexpr int kAlivesPerTimeout = 4;
constexpr Duration kMinAliveGap = 10ms;

// An owner that is lost this often is taken for dead, in case no coordinator is there to say so.
constexpr std::uint32_t kMaxOwnerLosses = 3;

std::uint64_t blob_bytes(const wire::InputT& input) {
  std::uint64_t bytes = 0;
  for (const wire::InputSplitT& split : input.splits) {
    for (const wire::InputColumnT& column : split.columns) bytes += column.blob.size();
  }
  return bytes;
}

}  // namespace

bool StageWork::Assignment::is(NodeId of, const wire::Attempt& other) const {
  return holder == of && attempt.snapshot() == other.snapshot() && attempt.task() == other.task() &&
         attempt.number() == other.number();
}

StageWork::StageWork(NodeId self, StageId id, const wire::BriefT& brief, std::uint32_t slots, Instant now,
                     WorkerOutput& output)
    : self_(self),
      owner_(NodeId{brief.owner}),
      kind_(brief.kind),
      slots_(brief.threads == 0 ? slots : std::min(slots, brief.threads)),
      port_{id, output},
      outflow_(self, owner_, port_, brief.max_network != kNoTrafficCap),
      alive_interval_(
          std::max<Duration>(kMinAliveGap, std::chrono::milliseconds(brief.timeout_ms) / kAlivesPerTimeout)),
      alive_at_(now + alive_interval_),
      quiet_until_(now + kQuietStart) {
  port_.emit(effect::Pin{brief});
}

void StageWork::receive(NodeId from, JobBody body, Instant now) {
  std::visit(
      [&](auto& message) {
        if constexpr (requires { this->on(from, message, now); }) on(from, message, now);
      },
      body);
}

void StageWork::handle(const WorkerEvent& event, Instant now) {
  was_busy_ = true;
  std::visit([&](const auto& answer) { on(answer, now); }, event);
}

void StageWork::on(NodeId from, const wire::StartT& start, Instant now) {
  if (start.term == 0 || Term{start.term} < term_) return;
  if (Term{start.term} > term_) last_order_ = 0;
  term_ = Term{start.term};
  coordinator_ = from;
  speculate_ = start.speculate;
  outflow_.set_direct_bytes(start.direct_bytes);
  report_by(now);
}

void StageWork::on(NodeId from, const wire::LendT& lend, Instant now) {
  if (!ledger_ || from != coordinator_ || Term{lend.term} != term_) return;
  last_order_ = lend.order;
  const NodeId taker{lend.taker};
  if (!lend.backup_of.empty()) {
    if (const auto attempt = ledger_->back_up(lend.backup_of[0], taker, now)) hand_out(taker, *attempt);
    return report_by(now + kMinReportGap);
  }
  for (std::uint32_t lent = 0; lent < lend.count; ++lent) {
    const std::optional<wire::Attempt> attempt = ledger_->lend(taker, now);
    if (!attempt) return report_by(now + kMinReportGap);  // At once, it could draw the same order without end.
    hand_out(taker, *attempt);
  }
  if (speculate_ && ledger_->queued_tasks() == 0) report_by(now + kLeastBackupGain);
}

void StageWork::hand_out(NodeId runner, const wire::Attempt& attempt) {
  const TaskSize size = ledger_->size_of(attempt.task());
  if (runner == self_) {
    borrowed_bytes_ += size.bytes;
    borrowed_.push_back({{self_, attempt, size}});
  } else {
    sent_bytes_ += size.bytes + kLoanOverheadBytes;
    unshipped_.push_back({runner, {.attempt = attempt, .bytes = size.bytes, .rows = size.rows}});
  }
}

wire::VerdictT StageWork::judge(NodeId runner, const wire::Attempt& attempt, Instant now) {
  const wire::VerdictT verdict = ledger_->judge(runner, attempt);
  for (const TaskLedger::Loser& loser : ledger_->take_losers()) {
    if (loser.in_transit) port_.emit(effect::Unship{loser.runner, loser.attempt});
    if (loser.runner == self_) {
      cancel(self_, loser.attempt, now);
    } else {
      port_.send(loser.runner, wire::VerdictT{.attempt = loser.attempt});
    }
  }
  return verdict;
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
  const double speed = speed_.bytes_per_second();
  return to_seconds(now - task.started) - (speed > 0 ? static_cast<double>(task.size.bytes) / speed : 0);
}

void StageWork::on(NodeId from, wire::InputT& input, Instant now) {
  const double bytes = static_cast<double>(borrowed_bytes_) + static_cast<double>(input.bytes);
  if (!ledger_ || gone_.contains(from) || blob_bytes(input) > input.bytes ||
      !kBorrowingLimit.admits(borrowed_.size() + 1, bytes)) {
    return port_.send(from, wire::ClaimT{.attempt = input.attempt, .succeeded = false});
  }
  if (lenders_.insert(from).second) report_by(now);
  borrowed_bytes_ += input.bytes;
  borrowed_.push_back({{from, input.attempt, {input.bytes, input.rows}}, std::move(input.splits)});
}

void StageWork::on(NodeId from, const wire::ClaimT& claim, Instant now) {
  if (claim.succeeded) {
    port_.send(from, ledger_ ? judge(from, claim.attempt, now) : wire::VerdictT{.attempt = claim.attempt});
  } else if (ledger_) {
    ledger_->retry(from, claim.attempt);
  }
  // The input of a recalled loan may have arrived after the word that nothing more would come.
  if (!ledger_ || !ledger_->lends_to(from)) port_.send(from, wire::SpentT{});
  report_by(now);
}

void StageWork::on(NodeId from, const wire::VerdictT& verdict, Instant now) {
  if (!verdict.accepted) cancel(from, verdict.attempt, now);
  const auto claim =
      std::ranges::find_if(claimed_, [&](const auto& entry) { return entry.second.is(from, verdict.attempt); });
  if (claim == claimed_.end()) return;
  port_.emit(effect::Settle{claim->first, verdict.accepted});
  if (verdict.accepted) outflow_.cover(from, verdict, claim->second.size, claim->second.took);
  claimed_.erase(claim);
}

void StageWork::on(NodeId from, const wire::SpentT& /*spent*/, Instant now) {
  lenders_.erase(from);
  report_by(now);
}

void StageWork::on(NodeId from, const wire::ForfeitT& forfeit, Instant now) {
  if (!ledger_ || from != owner_) return;
  ledger_->forfeit(NodeId{forfeit.taker}, forfeit.covered);
  abandon_loans_from(NodeId{forfeit.taker});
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

void StageWork::on(NodeId from, const wire::RouteT& route, Instant /*now*/) {
  if (!ledger_ || from != coordinator_) return;
  outflow_.on_route(route);
  if (route.partials_expected > 0 && Wave{route.wave} != kOwnOutput) reduction(Wave{route.wave}).on_route(route);
}

void StageWork::on(NodeId from, wire::PartialT& partial, Instant /*now*/) {
  const Wave wave{partial.wave};
  if (ledger_ && wave != kOwnOutput) reduction(wave).on_partial(from, std::move(partial));
}

void StageWork::on(NodeId from, const wire::CloseT& /*close*/, Instant /*now*/) {
  over_ = over_ || from == owner_ || from == coordinator_;
}

void StageWork::on(const event::Pinned& pinned, Instant now) {
  ledger_.emplace(self_, pinned.snapshot, pinned.tasks);
  outflow_.set_version(pinned.version);
  report_by(now);
}

void StageWork::on(const event::Ran& ran, Instant now) {
  const auto entry = running_.extract(ran.run);
  if (entry.empty()) return;
  Assignment& task = entry.mapped();
  task.took = ran.took;
  const bool own = task.holder == self_;
  if (ran.error && (ran.spoiled || (own && ledger_->is_last_chance(task.attempt.task()))))
    return on(event::Broke{*ran.error}, now);
  outflow_.set_crowded(ran.crowded);
  if (!ran.error) {
    if (speed_.bytes_per_second() == 0) report_by(now);
    speed_.observe(task.size.bytes, ran.took);
    output_size_.observe(task.size.bytes, ran.output_growth);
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

void StageWork::on(const event::Shipped& shipped, Instant now) {
  --shipping_tasks_;
  shipping_bytes_ -= ledger_->size_of(shipped.attempt.task()).bytes;
  if (!ledger_->is_current(shipped.taker, shipped.attempt) && !ledger_->is_accepted(shipped.taker, shipped.attempt)) {
    // The input may have arrived after the word that it was cancelled.
    port_.send(shipped.taker, wire::VerdictT{.attempt = shipped.attempt});
    if (!ledger_->lends_to(shipped.taker)) port_.send(shipped.taker, wire::SpentT{});
  } else if (shipped.readable) {
    ledger_->mark_delivered(shipped.taker, shipped.attempt, now);
  } else {
    ledger_->retry(shipped.taker, shipped.attempt);
  }
  report_by(now);
}

void StageWork::on(const event::Merged& merged, Instant /*now*/) { reduction(merged.wave).on_merged(); }

void StageWork::on(const event::Drained& drained, Instant now) {
  if (drained.wave != kOwnOutput) return reduction(drained.wave).on_drained();
  output_size_.on_drained();
  if (self_ != owner_) sent_bytes_ += drained.bytes + kControlMessageBytes;
  if (outflow_.on_drained(drained)) quiet_until_ = std::min(quiet_until_, now);
  report_by(now);
}

void StageWork::on(const event::Sent& sent, Instant /*now*/) {
  if (sent.wave != kOwnOutput) return reduction(sent.wave).on_sent();
  outflow_.on_sent(sent);
}

void StageWork::on(const event::Broke& broke, Instant /*now*/) {
  port_.send(owner_, to_wire(broke.error));
  over_ = true;
}

void StageWork::on_lost(NodeId peer, Instant now) {
  if (ledger_) ledger_->recall(peer);
  lenders_.erase(peer);
  report_by(now);
  for (const auto& [run, task] : claimed_) {
    if (task.holder == peer) port_.send(peer, wire::ClaimT{.attempt = task.attempt, .succeeded = true});
  }
  if (peer == coordinator_) outflow_.give_up_on_route();
  if (peer != owner_) return;
  over_ = over_ || ++owner_losses_ >= kMaxOwnerLosses;
  outflow_.on_owner_lost();
}

bool StageWork::can_start_task() const {
  return !over_ && ledger_ && !outflow_.is_crowded() && running_.size() < slots_ &&
         (!borrowed_.empty() || ledger_->queued_tasks() > 0);
}

// Borrowed tasks go first: they hold memory, and no other node can take them on.
std::uint64_t StageWork::start_task(RunId run, Instant now) {
  Assignment task;
  if (borrowed_.empty()) {
    const bool apart = speculate_ && backup_gate_.admits(ledger_->queued_tasks(), ledger_->queued_bytes(), slots_,
                                                         speed_.bytes_per_second());
    const wire::Attempt attempt = *ledger_->start_here(apart);
    task = {self_, attempt, ledger_->size_of(attempt.task()), apart};
  } else {
    task = borrowed_.front().task;
    if (task.holder != self_) port_.emit(effect::RunBorrowed{run, std::move(borrowed_.front().splits)});
    borrowed_.pop_front();
    borrowed_bytes_ -= task.size.bytes;
  }
  if (task.holder == self_) port_.emit(effect::RunOwn{run, task.attempt.task(), task.apart});
  task.started = now;
  running_.emplace(run, task);
  return task.size.bytes;
}

void StageWork::advance(Instant now) {
  if (over_) return;
  if (ledger_) {
    ship();
    for (const NodeId taker : ledger_->take_spent_takers()) port_.send(taker, wire::SpentT{});
    if (running_.empty()) outflow_.flush_if_due(*ledger_, has_more_to_come());
  }
  if (report_at_ <= now) report(now);
  if (alive_at_ <= now) {
    port_.send(owner_, wire::AliveT{.busy = std::exchange(was_busy_, false) || is_busy()});
    alives_while_held_ = outflow_.awaits_route() ? alives_while_held_ + 1 : 0;
    if (alives_while_held_ > kAlivesPerTimeout) outflow_.give_up_on_route();
    alive_at_ = now + alive_interval_;
  }
}

void StageWork::ship() {
  for (; !unshipped_.empty(); unshipped_.pop_front()) {
    effect::Ship& next = unshipped_.front();
    if (!ledger_->is_current(next.taker, next.input.attempt)) continue;
    if (!kShippingLimit.admits(shipping_tasks_ + 1, static_cast<double>(shipping_bytes_ + next.input.bytes))) return;
    ++shipping_tasks_;
    shipping_bytes_ += next.input.bytes;
    port_.emit(std::move(next));
  }
}

bool StageWork::has_more_to_come() const {
  return ledger_->queued_tasks() > 0 || !running_.empty() || !borrowed_.empty() || !claimed_.empty() ||
         !lenders_.empty();
}

bool StageWork::is_busy() const {
  return !ledger_ || outflow_.is_flushing() || shipping_bytes_ > 0 || !running_.empty() || can_start_task() ||
         std::ranges::any_of(reductions_, [](const auto& entry) { return entry.second.is_busy(); });
}

void StageWork::describe_runs(wire::ReportT& report, Instant now) const {
  double slot_speed = speed_.bytes_per_second();
  for (const auto& [run, task] : running_) {
    slot_speed = std::min(slot_speed, speed_.bytes_per_second(task.size.bytes, now - task.started));
  }
  report.speed = slot_speed * slots_;
  for (const auto& [run, task] : running_) {
    const auto done =
        std::min(task.size.bytes, static_cast<std::uint64_t>(slot_speed * to_seconds(now - task.started)));
    if (task.holder != self_) {
      report.borrowed_bytes_done += done;
    } else {
      ++report.running_tasks;
      report.running_bytes += task.size.bytes - done;
    }
  }
}

void StageWork::report(Instant now) {
  report_at_ = kNever;
  if (!ledger_) return;
  wire::ReportT report{.term = raw(term_),
                       .last_order = last_order_,
                       .slots = slots_,
                       .queued_tasks = ledger_->queued_tasks(),
                       .queued_bytes = ledger_->queued_bytes(),
                       .loans = ledger_->loans()};
  outflow_.describe(report, has_more_to_come());
  for (const NodeId taker : ledger_->failed_takers()) report.failed_takers.push_back(raw(taker));

  describe_runs(report, now);
  if (coordinator_ != self_) sent_bytes_ += kControlMessageBytes;
  report.sent_bytes = sent_bytes_;

  auto bytes = static_cast<double>(report.queued_bytes + borrowed_bytes_);
  for (const auto& [run, task] : running_) bytes += static_cast<double>(task.size.bytes);
  report.output_forecast = static_cast<std::uint64_t>(std::min(output_size_.forecast(bytes), kMaxOutputForecast));
  if (report.queued_tasks + running_.size() > 0) {
    // Until a task has finished, the time so far is the only measure of the time left.
    const double left = report.speed > 0 ? bytes / report.speed : to_seconds(now - quiet_until_) * kReportsPerBacklog;
    const double gap = std::clamp(left / kReportsPerBacklog, to_seconds(kMinReportGap), to_seconds(kMaxReportGap));
    report_by(now + from_seconds(gap));
  }
  if (speculate_) describe_attempts(report, now);
  port_.send(*coordinator_, std::move(report));
}

// Nobody else can tell that an input is late, so a holder goes on reporting for as long as one is on its way.
void StageWork::describe_attempts(wire::ReportT& report, Instant now) {
  for (const auto& [run, task] : running_) {
    report.overdue_seconds = std::max(report.overdue_seconds, static_cast<float>(overdue_seconds(task, now)));
  }
  if (report.queued_tasks == 0) report.open_attempts = ledger_->open_attempts(now);
  for (const wire::OpenAttempt& open : report.open_attempts) {
    const Duration gap = from_seconds(open.transit_seconds()) / kReportsPerBacklog;
    if (open.in_transit()) report_by(now + std::clamp(gap, kLeastBackupGain, kMaxReportGap));
  }
}

}  // namespace gridfold
