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
  for (auto& [id, stage] : stages_) stage.on_lost(peer);
}

void Owner::offer_all(Instant now) {
  for (auto& [id, stage] : stages_) {
    if (!stage.is_over()) stage.offer_to(*coordinator_, now);
  }
}

std::optional<StageId> Owner::stage_of(StageId run) const {
  const auto stage = std::ranges::find_if(stages_, [run](const auto& entry) { return entry.second.has_run(run); });
  return stage != stages_.end() ? std::optional(stage->first) : std::nullopt;
}

std::uint64_t Owner::held_encoded_bytes() const {
  std::uint64_t bytes = 0;
  for (const auto& [id, stage] : stages_) bytes += stage.held_encoded_bytes();
  return bytes;
}

void Owner::receive(NodeId from, JobMessage message, Instant now) {
  if (const std::optional<StageId> stage = stage_of(message.stage)) {
    stages_.at(*stage).receive(from, std::move(message), now);
  } else if (!message.is<wire::FailedT, wire::ForgottenT>()) {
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
