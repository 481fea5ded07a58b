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
  fill_slots(now);
  for (auto& [id, stage] : stages_) stage.advance(now);
}

// Stages take turns, so that a small query waits for one task of a long job and not for all of them.
void Worker::fill_slots(Instant now) {
  const auto can_start = [](const auto& entry) { return entry.second.can_start_task(); };
  while (runs_.size() < slots_) {
    auto next = std::find_if(stages_.upper_bound(last_served_), stages_.end(), can_start);
    if (next == stages_.end()) next = std::ranges::find_if(stages_, can_start);
    if (next == stages_.end()) return;
    last_served_ = next->first;
    const RunId run{++runs_started_};
    runs_[run] = {next->second.kind(), next->second.start_task(run, now)};
  }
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
