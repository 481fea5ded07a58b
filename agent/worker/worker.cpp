#include "agent/worker/worker.hpp"

#include <algorithm>

namespace gridfold {

void Worker::receive(NodeId from, JobMessage message, Instant now) {
  const auto reply = [&](NodeId to, JobBody body) {
    output_.messages.push_back({to, {message.stage, std::move(body)}});
  };
  if (const auto* start = std::get_if<wire::StartT>(&message.body); start && !stages_.contains(message.stage)) {
    if (start->again) return reply(NodeId{start->brief->owner}, wire::ForgottenT{});
    if (stages_.size() >= kMaxOpenStages) {
      const Failure full = fail(Errc::limit, "it already runs {} jobs; try again when some have ended", kMaxOpenStages);
      return reply(NodeId{start->brief->owner}, to_wire(full.value()));
    }
    stages_.try_emplace(message.stage, self_, message.stage, *start->brief, jobs_.open(*start->brief, now), slots_, now,
                        output_);
  }
  if (message.is<wire::CloseT>() && jobs_.end({from, message.stage})) return tick(now);
  if (const auto stage = stages_.find(message.stage); stage != stages_.end()) {
    stage->second.receive(from, std::move(message.body), now);
    tick(now);
  } else if (const auto* input = std::get_if<wire::InputT>(&message.body)) {
    reply(from, wire::ClaimT{.attempt = input->attempt, .succeeded = false});
  } else if (const auto* claim = std::get_if<wire::ClaimT>(&message.body); claim && claim->succeeded) {
    reply(from, wire::VerdictT{.attempt = claim->attempt, .accepted = false});
    reply(from, wire::SpentT{});
  }
}

void Worker::handle(StageId stage, const WorkerEvent& event, Instant now) {
  if (const auto* ran = std::get_if<event::Ran>(&event)) {
    const auto run = runs_.extract(ran->run);
    if (!ran->error && run.mapped().bytes > 0) speeds_[run.mapped().kind].observe(run.mapped().bytes, ran->took);
  }
  if (const auto* pinned = std::get_if<event::Pinned>(&event); pinned && pinned->runs_programs && is_open(stage)) {
    program_stages_.insert(stage);
  }
  if (const auto found = stages_.find(stage); found != stages_.end()) found->second.handle(event, now);
  tick(now);
}

void Worker::on_lost(NodeId peer, Instant now) {
  for (auto& [id, stage] : stages_) stage.on_lost(peer, now);
  tick(now);
}

void Worker::tick(Instant now) {
  for (const auto& [owner, job] : jobs_.take_ended(now)) output_.effects.push_back({job, effect::Forget{owner}});
  std::erase_if(stages_, [&](const auto& entry) {
    if (entry.second.is_over()) output_.effects.push_back({entry.first, effect::Release{}});
    return entry.second.is_over();
  });
  std::erase_if(program_stages_, [this](StageId stage) { return !is_open(stage); });
  fill_slots(now);
  for (auto& [id, stage] : stages_) stage.advance(now);
}

// Stages take turns, so that a small query waits for one task of a long job and not for all of them.
void Worker::fill_slots(Instant now) {
  const auto can_start = [this](const auto& entry) {
    return entry.second.can_start_task() && has_slot_for(entry.first);
  };
  while (true) {
    auto next = std::find_if(stages_.upper_bound(last_served_), stages_.end(), can_start);
    if (next == stages_.end()) next = std::ranges::find_if(stages_, can_start);
    if (next == stages_.end()) return;
    last_served_ = next->first;
    const RunId run{++runs_started_};
    runs_[run] = {next->second.kind(), next->second.start_task(run, now), next->first,
                  program_stages_.contains(next->first)};
  }
}

// A program may hang for as long as its limits allow. So while programs hold all slots, other stages run a task beside.
bool Worker::has_slot_for(StageId stage) const {
  if (runs_.size() < slots_) return true;
  if (program_stages_.contains(stage) && runs_.size() >= slots_ + kSpareProgramSlots) return false;
  return std::ranges::all_of(runs_,
                             [&](const auto& run) { return run.second.is_program && run.second.stage != stage; });
}

Instant Worker::next_tick() const {
  Instant next = jobs_.next_ending();
  for (const auto& [id, stage] : stages_) next = std::min(next, stage.next_tick());
  return next;
}

std::map<std::string, BytesPerSecond, std::less<>> Worker::speeds() const {
  std::map<std::string, BytesPerSecond, std::less<>> speeds;
  for (const auto& [kind, meter] : speeds_) speeds[kind] = {meter.bytes_per_second() * slots_};
  return speeds;
}

}  // namespace gridfold
