#include "agent/worker/outflow.hpp"

#include <algorithm>

namespace gridfold {

void Outflow::cover(NodeId holder, const wire::VerdictT& verdict, TaskSize size, Duration took) {
  const wire::Attempt& attempt = verdict.attempt;
  unflushed_.input_bytes += size.bytes;
  unflushed_.busy_s += size.cached ? 0 : to_seconds(took);
  (size.cached ? unflushed_.cached_rows : unflushed_.rows) += size.rows;
  unflushed_.cached_tasks += size.cached ? 1 : 0;
  unflushed_.backups += verdict.backups;
  unflushed_.moved_bytes += size.bytes * (verdict.moves_lost + (holder != self_ && size.kept_by == 0 ? 1U : 0U));
  const wire::TaskSpan span(attempt.snapshot(), raw(holder), attempt.task(), 1);
  std::vector<wire::TaskSpan>& spans = unflushed_.spans;
  const bool continues = !spans.empty() && spans.back().snapshot() == span.snapshot() &&
                         spans.back().holder() == span.holder() &&
                         spans.back().first() + spans.back().count() == span.first();
  if (!continues) return spans.push_back(span);
  spans.back() = {span.snapshot(), span.holder(), spans.back().first(), spans.back().count() + 1};
}

void Outflow::hurry_if_it_covers(NodeId holder) {
  set_crowded(std::ranges::count(unflushed_.spans, raw(holder), &wire::TaskSpan::holder) > 0);
}

// Output leaves as late as it can without holding the stage up, since each partial repeats the keys of the last.
void Outflow::flush_if_due(TaskLedger& ledger, bool more_to_come) {
  if (state_ != State::idle || !(crowded_ || in_doubt_ || (!more_to_come && has_news()))) return;
  state_ = State::draining;
  leaving_ = std::exchange(unflushed_, {});
  leaving_.runner = raw(self_);
  leaving_.snapshot = ledger.snapshot();
  leaving_.tasks_held = ledger.size();
  leaving_.lineage = version_.lineage;
  leaving_.readings = version_.readings;
  leaving_.contents = contents_;
  leaving_.retries = ledger.take_retries();
  ++held_.number;
  port_.emit(effect::Drain{.sample_above = crowded_ || in_doubt_ ? UINT64_MAX : direct_bytes_});
}

bool Outflow::on_drained(const event::Drained& drained) {
  held_.bytes = drained.bytes;
  if (drained.bytes <= direct_bytes_ || (!capped_ && (crowded_ || in_doubt_))) {
    send_direct();
    return false;
  }
  state_ = State::held;
  held_.key_sample = drained.keys.hashes();
  held_.encoding_us = static_cast<std::uint32_t>(std::min(to_seconds(drained.took) * 1e6, double{UINT32_MAX}));
  return true;
}

void Outflow::send_direct() {
  state_ = State::sending_direct;
  in_doubt_ = false;
  wire::PartialT head;
  head.stream = leaving_.snapshot;
  head.sequence = sent_direct_;
  head.coverages = {leaving_};
  port_.emit(effect::Send{.head = std::move(head), .targets = {{raw(owner_), kAllParts}}});
}

void Outflow::on_route(const wire::RouteT& route) {
  if (state_ != State::held || route.partial != held_.number || route.targets.empty()) return;
  if (NodeId{route.targets[0].node()} == owner_) return send_direct();
  state_ = State::sending_routed;
  wire::PartialT head;
  head.wave = route.wave;
  head.stream = leaving_.snapshot;
  head.coverages = {leaving_};
  head.coverages[0].shape = route.shape;
  port_.emit(effect::Send{.head = std::move(head), .targets = route.targets});
}

void Outflow::on_sent(const event::Sent& sent) {
  if (state_ == State::sending_direct) sent_direct_ += sent.messages;
  state_ = State::idle;
  crowded_ = false;
}

// One more partial shows the owner whether any is missing.
void Outflow::on_owner_lost() { in_doubt_ = state_ == State::sending_direct || sent_direct_ > 0; }

void Outflow::give_up_on_route() {
  if (state_ == State::held) send_direct();
}

void Outflow::describe(wire::ReportT& report, bool more_to_come) const {
  report.output_to_come = more_to_come || has_news() || state_ == State::draining;
  report.partial_bytes = held_.bytes;
  if (state_ == State::held) report.held = {held_};
}

}  // namespace gridfold
