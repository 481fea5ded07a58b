#include "agent/owner/owner.hpp"

#include <algorithm>

namespace gridfold {

void Owner::submit(const StageOrder& order, Instant now) {
  OwnedStage& stage = stages_.try_emplace(order.id, self_, order, now, output_).first->second;
  if (coordinator_) stage.offer_to(*coordinator_, now);
}

void Owner::cancel(StageId id) {
  const auto stage = stages_.find(id);
  if (stage != stages_.end()) stage->second.end(Error{Errc::cancelled, "the job was cancelled"});
}

void Owner::set_coordinator(std::optional<NamedNode> coordinator, Term term, Instant now) {
  const bool is_new = coordinator && (!coordinator_ || coordinator_->id != coordinator->id || term != term_);
  coordinator_ = std::move(coordinator);
  term_ = term;
  if (is_new) offer_all(now);
}

void Owner::on_lost(NodeId peer, Instant now) {
  if (coordinator_ && coordinator_->id == peer) offer_all(now);
}

void Owner::offer_all(Instant now) {
  for (auto& [id, stage] : stages_) {
    if (!stage.is_over()) stage.offer_to(*coordinator_, now);
  }
}

void Owner::receive(NodeId from, JobMessage message, Instant now) {
  if (const auto stage = stages_.find(message.stage); stage != stages_.end()) {
    if (!stage->second.is_over()) stage->second.receive(from, std::move(message.body), now);
  } else if (!message.is<wire::FailedT>()) {
    output_.messages.push_back({from, {message.stage, wire::CloseT{}}});  // The sender has missed the end.
  }
}

void Owner::tick(Instant now) {
  for (auto& [id, stage] : stages_) {
    if (!stage.is_over()) stage.tick(now);
  }
}

Instant Owner::next_tick() const {
  Instant next = kNever;
  for (const auto& [id, stage] : stages_) next = std::min(next, stage.next_tick());
  return next;
}

OwnerOutput Owner::take_output() {
  std::erase_if(stages_, [](const auto& entry) { return entry.second.is_over(); });
  return std::exchange(output_, {});
}

}  // namespace gridfold
