#include "coordinator/queueing/job_queue.hpp"

#include <algorithm>

namespace gridfold {
namespace {

constexpr Duration kWithheldRetryGap = std::chrono::milliseconds(10);
constexpr double kLeastPace = 0.02;  // Keeps a reported speed above zero.

// A job keeps its place and its share from one stage to the next, unless so many others come and go in between.
constexpr std::size_t kMaxRememberedJobs = 128;

}  // namespace

const QueuedJob& JobQueue::open(JobTicket ticket, Instant now) {
  if (!jobs_.contains(ticket.job)) {
    forget_ended();
    ticket.priority = std::clamp(ticket.priority, kLowestPriority, kHighestPriority);
    jobs_.emplace(ticket.job, QueuedJob{.ticket = ticket, .arrival = ++arrivals_});
  }
  QueuedJob& job = jobs_.at(ticket.job);
  if (job.open_stages++ == 0) {
    job.waiting_since = now;
    job.ticket.kind = std::move(ticket.kind);
  }
  return job;
}

void JobQueue::forget_ended() {
  if (jobs_.size() < kMaxRememberedJobs) return;
  const auto oldest = std::ranges::min_element(jobs_, {}, [](const auto& entry) {
    return std::pair(entry.second.open_stages + entry.second.slots.level(), entry.second.waiting_since);
  });
  if (oldest->second.open_stages + oldest->second.slots.level() == 0) jobs_.erase(oldest);
}

const Candidate* JobQueue::start_one(std::span<const Candidate> candidates, Instant now) {
  const Candidate* task = nullptr;
  if (!candidates.empty()) {
    task = &*std::ranges::min_element(candidates, {}, [](const Candidate& one) { return one.job->waiting_since; });
    if (now - task->job->waiting_since < kMaxTaskWait) task = policy_->choose(candidates, now);
  }
  const bool withholds = task == nullptr && !candidates.empty();
  withheld_.set(withholds ? std::max(0.0, slots_ - busy_.level()) : 0, now);
  retry_at_ = withholds ? now + kWithheldRetryGap : kNever;
  if (task == nullptr) {
    for (const Candidate& held : candidates) jobs_.at(held.job->ticket.job).was_held_back = true;
    return nullptr;
  }

  policy_->on_start(*task, now);
  QueuedJob& job = jobs_.at(task->job->ticket.job);
  job.waiting_since = now;
  job.slots.add(1, now);
  busy_.add(1, now);
  return task;
}

void JobQueue::end_one(const QueuedJob& job, Duration took, Instant now) {
  QueuedJob& own = jobs_.at(job.ticket.job);
  own.slots.add(-1, now);
  own.waiting_since = now;
  own.served += took;
  own.last_task = took;
  busy_.add(-1, now);
  policy_->on_end(own, now);
}

void JobQueue::observe(const LoadSample& sample, Instant now) {
  machine_.observe(sample, now);
  policy_->on_load(machine_, now);
}

double JobQueue::pace(const QueuedJob& job, Instant now) const {
  const double withheld = withheld_.mean(now);
  if (!job.was_held_back || withheld < kLeastPace) return 1;
  return std::max(kLeastPace, 1 - withheld / (withheld + busy_.mean(now)));
}

}  // namespace gridfold
