// A worker as the holder of its own tasks: lending them, shipping their input, and judging attempts.
#include <algorithm>

#include "agent/worker/stage_work.hpp"
#include "schema/loan_limits.hpp"

namespace gridfold {

void StageWork::on(NodeId from, const wire::LendT& lend, Instant now) {
  if (!ledger_ || from != coordinator_ || Term{lend.term} != term_) return;
  last_order_ = lend.order;
  const NodeId taker{lend.taker};
  if (!lend.backup_of.empty()) {
    if (const auto attempt = ledger_->back_up(lend.backup_of[0], taker, now)) hand_out(taker, *attempt);
    return report_by(now + kMinReportGap);
  }
  for (std::uint32_t lent = 0; lent < lend.count; ++lent) {
    const std::optional<wire::Attempt> attempt = ledger_->lend(taker, now, lend.renews);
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
    const bool kept = ledger_->is_kept_by(runner, attempt.task());
    sent_bytes_ += (kept ? 0 : size.bytes) + kLoanOverheadBytes;
    unshipped_.push_back(
        {runner, {.attempt = attempt, .bytes = size.bytes, .rows = size.rows, .kept = kept, .contents = contents_}});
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

}  // namespace gridfold
