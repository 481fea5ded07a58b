#include "agent/node/jobs/job_roles.hpp"

#include <algorithm>
#include <iterator>

namespace gridfold {
namespace {

template <class T>
void append(std::vector<T>& to, std::vector<T> from) {
  std::ranges::move(from, std::back_inserter(to));
}

}  // namespace

void JobRoles::receive(NodeId from, JobMessage message, Instant now) {
  const auto* partial = std::get_if<wire::PartialT>(&message.body);
  const bool to_reduce = partial != nullptr && partial->wave != 0 && !owner_.stage_of(message.stage);
  if (!to_reduce && message.is<wire::RosterT, wire::PartialT, wire::AliveT, wire::ForgottenT, wire::FailedT>()) {
    return owner_.receive(from, std::move(message), now);
  }
  // A deposed coordinator may not know every member.
  if (const auto* start = std::get_if<wire::StartT>(&message.body); start && start->term != 0) {
    if (Term{start->term} < term_) return;
  }
  if (scheduler_ && message.is<wire::OfferT, wire::ReportT, wire::CloseT>()) scheduler_->receive(from, message, now);
  if (!message.is<wire::OfferT, wire::ReportT>()) worker_.receive(from, std::move(message), now);
}

void JobRoles::on_lost(NodeId peer, Instant now) {
  owner_.on_lost(peer, now);
  worker_.on_lost(peer, now);
  if (scheduler_) scheduler_->on_lost(peer, now);
}

void JobRoles::set_fleet(FleetState fleet, const FleetView& view, Instant now) {
  term_ = fleet.term;
  peers_.clear();
  for (const NamedNode& member : fleet.members) {
    if (member.id != self_) peers_.push_back(member.id);
  }
  const auto named = std::ranges::find(fleet.members, fleet.coordinator, &NamedNode::id);
  owner_.set_coordinator(named != fleet.members.end() ? std::optional(*named) : std::nullopt, fleet.term, now);
  if (fleet.coordinator != self_) return scheduler_.reset();
  if (!scheduler_ || scheduler_->term() != fleet.term) scheduler_.emplace(fleet.term, view);
  scheduler_->set_members(std::move(fleet.members), now);
}

void JobRoles::end_job(StageId job, bool local) {
  owner_.end_job(job, self_);
  if (local) return;
  for (const NodeId peer : peers_) owner_.end_job(job, peer);
}

void JobRoles::tick(Instant now) {
  owner_.tick(now);
  worker_.tick(now);
  if (scheduler_) scheduler_->tick(now);
}

Instant JobRoles::next_tick() const {
  return std::min({owner_.next_tick(), worker_.next_tick(), scheduler_ ? scheduler_->next_tick() : kNever});
}

JobOutput JobRoles::take_output(Instant now) {
  JobOutput output;
  for (bool delivered = true; std::exchange(delivered, false);) {
    OwnerOutput owner = owner_.take_output();
    WorkerOutput worker = worker_.take_output();
    append(output.pieces, std::move(owner.pieces));
    append(output.endings, std::move(owner.endings));
    append(output.effects, std::move(worker.effects));
    std::vector<JobEnvelope> messages = std::move(owner.messages);
    append(messages, std::move(worker.messages));
    if (scheduler_) append(messages, scheduler_->take_messages(now));

    for (JobEnvelope& envelope : messages) {
      if (envelope.to != self_) {
        output.messages.push_back(std::move(envelope));
      } else {
        receive(self_, std::move(envelope.message), now);
        delivered = true;
      }
    }
  }
  return output;
}

}  // namespace gridfold
