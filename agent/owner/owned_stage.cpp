#include "agent/owner/owned_stage.hpp"

#include <algorithm>

namespace gridfold {

OwnedStage::OwnedStage(const NamedNode& self, StageOrder order, Instant now, OwnerOutput& output)
    : context_{self.id, std::move(order), Attendance(context_.order, now), output} {
  context_.order.brief.owner = raw(self.id);
  if (context_.order.local) {
    context_.order.only = {self.id};
    context_.attendance.enrol(self.id, self.name, true);
  }
  start_full_run(now);
}

void OwnedStage::start_run(RunScope scope, Instant now) {
  const StageId id = scope.id = StageId{raw(context_.order.id) + runs_started_++};
  StageRun& run = runs_.try_emplace(id, context_, std::move(scope), now).first->second;
  if (coordinator_) run.offer_to(*coordinator_, now);
}

void OwnedStage::start_full_run(Instant now) {
  const Attendance& attendance = context_.attendance;
  start_run({.only = context_.order.only,
             .excluded = attendance.left_out(),
             .helped = context_.order.helped,
             .plain = attendance.has_started_over_often()},
            now);
}

void OwnedStage::offer_to(const NamedNode& coordinator, Instant now) {
  coordinator_ = coordinator;
  for (auto& [id, run] : runs_) run.offer_to(coordinator, now);
}

void OwnedStage::receive(NodeId from, JobMessage message, Instant now) {
  StageRun& run = runs_.at(message.stage);
  run.receive(from, std::move(message), now);
  advance(now);
}

void OwnedStage::on_lost(NodeId peer) {
  for (auto& [id, run] : runs_) run.on_lost(peer);
}

void OwnedStage::tick(Instant now) {
  for (auto& [id, run] : runs_) run.tick(now);
  advance(now);
}

void OwnedStage::advance(Instant now) {
  if (over_) return;
  Attendance& attendance = context_.attendance;
  if (context_.error) return end(*context_.error);
  if (attendance.misses_any() && !context_.order.partial) return end(attendance.refusal());
  if (context_.order.brief.max_network != kNoTrafficCap && (context_.spoiled || attendance.next_call() != kNever)) {
    return end(
        Error{Errc::limit, "a node was lost, and asking it again could exceed --max-network; run the job again"});
  }
  if (std::exchange(context_.spoiled, false)) {
    close_runs();
    context_.output.pieces.emplace_back(context_.order.id, StartOver{});
    attendance.start_over();
    if (context_.order.local) attendance.enrol(context_.self, attendance.name_of(context_.self), true);
    start_full_run(now);
  }
  for (auto run = runs_.begin(); run != runs_.end();) {
    if (run->second.is_finished()) run->second.close();
    run = run->second.is_finished() ? runs_.erase(run) : std::next(run);
  }
  if (next_call() <= now) {
    Attendance::Call call = attendance.call();
    const bool helped = context_.order.only.empty() || context_.order.helped;
    start_run({.only = std::move(call.nodes), .helped = helped, .plain = call.plain}, now);
  }
  if (!runs_.empty() || attendance.next_call() != kNever) return;
  JobReport report = attendance.report();
  report.policy = context_.order.policy;
  report.network_bytes = context_.network_bytes;
  end(std::move(report));
}

Instant OwnedStage::next_call() const { return runs_.size() < kMaxOpenRuns ? context_.attendance.next_call() : kNever; }

Instant OwnedStage::next_tick() const {
  Instant next = next_call();
  for (const auto& [id, run] : runs_) next = std::min(next, run.next_tick());
  return next;
}

std::uint64_t OwnedStage::held_encoded_bytes() const {
  std::uint64_t bytes = 0;
  for (const auto& [id, run] : runs_) bytes += run.held_encoded_bytes();
  return bytes;
}

void OwnedStage::close_runs() {
  for (auto& [id, run] : runs_) run.close();
  runs_.clear();
}

void OwnedStage::end(StageEnding ending) {
  if (std::exchange(over_, true)) return;
  context_.output.endings.emplace_back(context_.order.id, std::move(ending));
  close_runs();
}

}  // namespace gridfold
