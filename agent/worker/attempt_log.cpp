#include "agent/worker/attempt_log.hpp"

#include <algorithm>
#include <iterator>

namespace gridfold {
namespace {

using What = LoggedAttempt::What;
using Outcome = LoggedAttempt::Outcome;

auto is_run(RunId run) {
  return [run](const LoggedAttempt& entry) { return entry.what <= What::repeat && entry.key == raw(run); };
}

auto is_input(StageId stage, NodeId taker, const wire::Attempt& attempt) {
  return [=](const LoggedAttempt& entry) {
    return entry.what == What::input && entry.stage == stage && entry.to == taker && entry.task == attempt.task() &&
           entry.number == attempt.number();
  };
}

auto is_partial(StageId stage, Wave wave) {
  return [=](const LoggedAttempt& entry) {
    return entry.what == What::partial && entry.stage == stage && entry.key == raw(wave);
  };
}

}  // namespace

template <class Matches>
void AttemptLog::end(Matches matches, Outcome outcome, Instant now) {
  for (LoggedAttempt entry : open_) {
    if (!matches(entry)) continue;
    entry.end = now;
    entry.outcome = outcome;
    if (ended_.size() == kMaxLoggedAttempts) ended_.pop_front();
    ended_.push_back(entry);
  }
  std::erase_if(open_, matches);
}

void AttemptLog::note(std::uint64_t job, const WorkerEffect& effect, Instant now) {
  const StageId stage = effect.stage;
  if (const auto* ship = std::get_if<effect::Ship>(&effect.what)) {
    begin({.job = job,
           .stage = stage,
           .bytes = ship->input.kept ? 0 : ship->input.bytes,
           .start = now,
           .to = ship->taker,
           .task = ship->input.attempt.task(),
           .number = ship->input.attempt.number(),
           .what = What::input});
  } else if (const auto* unship = std::get_if<effect::Unship>(&effect.what)) {
    end(is_input(stage, unship->taker, unship->attempt), Outcome::dropped, now);
  } else if (const auto* send = std::get_if<effect::Send>(&effect.what)) {
    const auto partial = std::ranges::find_if(open_, is_partial(stage, send->wave));
    if (partial != open_.end() && !send->targets.empty()) partial->to = NodeId{send->targets.front().node()};
  } else if (const auto* settle = std::get_if<effect::Settle>(&effect.what); settle != nullptr && !settle->keep) {
    const auto run = std::find_if(ended_.rbegin(), ended_.rend(), is_run(settle->run));
    if (run != ended_.rend()) run->outcome = Outcome::dropped;
  } else if (std::holds_alternative<effect::Release>(effect.what)) {
    // The word that a partial has arrived may come after the end that it has brought about.
    end([stage](const auto& entry) { return entry.stage == stage && entry.what == What::partial; }, Outcome::done, now);
    end([stage](const auto& entry) { return entry.stage == stage; }, Outcome::dropped, now);
  }
}

void AttemptLog::note(std::uint64_t job, StageId stage, const WorkerEvent& event, Instant now) {
  if (const auto* ran = std::get_if<event::Ran>(&event)) {
    const Outcome failure = ran->error && ran->error->code == Errc::cancelled ? Outcome::dropped : Outcome::failed;
    end(is_run(ran->run), ran->error ? failure : Outcome::done, now);
  } else if (const auto* shipped = std::get_if<event::Shipped>(&event)) {
    end(is_input(stage, shipped->taker, shipped->attempt), shipped->readable ? Outcome::done : Outcome::failed, now);
  } else if (const auto* drained = std::get_if<event::Drained>(&event); drained != nullptr && drained->bytes > 0) {
    begin({job, stage, raw(drained->wave), drained->bytes, now});
    open_.back().what = What::partial;
  } else if (const auto* sent = std::get_if<event::Sent>(&event)) {
    end(is_partial(stage, sent->wave), Outcome::done, now);
  }
}

std::vector<LoggedAttempt> AttemptLog::of_job(std::uint64_t job) const {
  const auto is_of_job = [job](const LoggedAttempt& entry) { return entry.job == job; };
  std::vector<LoggedAttempt> entries;
  std::ranges::copy_if(ended_, std::back_inserter(entries), is_of_job);
  std::ranges::copy_if(open_, std::back_inserter(entries), is_of_job);
  return entries;
}

}  // namespace gridfold
