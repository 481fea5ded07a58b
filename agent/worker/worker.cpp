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
    const wire::BriefT& brief = *start->brief;
    const std::uint64_t job = brief.job_id != 0 ? brief.job_id : raw(message.stage);
    queued_[message.stage] = &queue_.open({job, brief.kind, brief.queue, brief.priority}, now);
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
    queue_.end_one(*run.mapped().job, ran->took, now);
    if (!ran->error && run.mapped().bytes > 0) speeds_[run.mapped().kind].observe(run.mapped().bytes, ran->took);
  }
  if (const auto* pinned = std::get_if<event::Pinned>(&event); pinned && pinned->runs_programs && is_open(stage)) {
    program_stages_.insert(stage);
  }
  log_.note(job_of(stage), stage, event, now);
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
    if (!entry.second.is_over()) return false;
    output_.effects.push_back({entry.first, effect::Release{}});
    queue_.close(*queued_.extract(entry.first).mapped());
    return true;
  });
  std::erase_if(program_stages_, [this](StageId stage) { return !is_open(stage); });
  fill_slots(now);
  for (auto& [id, stage] : stages_) {
    stage.set_pace(queue_.pace(*queued_.at(id), now));
    stage.advance(now);
  }
  for (; logged_effects_ < output_.effects.size(); ++logged_effects_) {
    const WorkerEffect& effect = output_.effects[logged_effects_];
    log_.note(job_of(effect.stage), effect, now);
  }
}

void Worker::fill_slots(Instant now) {
  while (true) {
    std::vector<Candidate> candidates;
    std::vector<StageWork*> ready;
    for (auto& [id, stage] : stages_) {
      if (!stage.can_start_task() || !has_slot_for(id)) continue;
      candidates.push_back(stage.next_task(*queued_.at(id)));
      ready.push_back(&stage);
    }
    const Candidate* chosen = queue_.start_one(candidates, now);
    if (chosen == nullptr) return;
    StageWork& stage = *ready[static_cast<std::size_t>(chosen - candidates.data())];
    const RunId run{++runs_started_};
    LoggedAttempt attempt = stage.start_task(run, now);
    attempt.job = chosen->job->ticket.job;
    log_.begin(attempt);
    runs_[run] = {stage.kind(), attempt.bytes, chosen->job, attempt.stage, program_stages_.contains(attempt.stage)};
  }
}

// A program may hang for as long as its limits allow. So while programs hold all slots, other stages run a task beside.
bool Worker::has_slot_for(StageId stage) const {
  if (runs_.size() < slots_) return true;
  if (program_stages_.contains(stage) && runs_.size() >= slots_ + kSpareProgramSlots) return false;
  return std::ranges::all_of(runs_,
                             [&](const auto& run) { return run.second.is_program && run.second.stage != stage; });
}

void Worker::observe(const LoadSample& sample, Instant now) {
  queue_.observe(sample, now);
  tick(now);
}

std::uint64_t Worker::job_of(StageId stage) const {
  const auto queued = queued_.find(stage);
  return queued != queued_.end() ? queued->second->ticket.job : 0;
}

Worker::Tasks Worker::tasks_of(std::uint64_t job) const {
  Tasks tasks;
  for (const auto& [id, stage] : stages_) tasks.queued += job == 0 || job == job_of(id) ? stage.queued_tasks() : 0;
  for (const auto& [id, run] : runs_) tasks.running += job == 0 || job == run.job->ticket.job ? 1 : 0;
  return tasks;
}

Instant Worker::next_tick() const {
  Instant next = std::min(jobs_.next_ending(), queue_.next_tick());
  for (const auto& [id, stage] : stages_) next = std::min(next, stage.next_tick());
  return next;
}

std::map<std::string, BytesPerSecond, std::less<>> Worker::speeds() const {
  std::map<std::string, BytesPerSecond, std::less<>> speeds;
  for (const auto& [kind, meter] : speeds_) speeds[kind] = {meter.bytes_per_second() * slots_};
  return speeds;
}

}  // namespace gridfold
