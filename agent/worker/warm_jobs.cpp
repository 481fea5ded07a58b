#include "agent/worker/warm_jobs.hpp"

#include <algorithm>

namespace gridfold {

std::shared_ptr<WarmJob> WarmJobs::open(const wire::BriefT& brief, Instant now) {
  if (brief.job == 0) return nullptr;
  Entry& entry = jobs_[name_of_job(brief)];
  entry.patience = kWarmPatience + std::chrono::milliseconds(brief.timeout_ms);
  entry.expires = now + entry.patience;
  return entry.job;
}

bool WarmJobs::end(const JobName& name) {
  const auto found = jobs_.find(name);
  if (found != jobs_.end()) found->second.ended = true;
  return found != jobs_.end();
}

std::vector<JobName> WarmJobs::take_ended(Instant now) {
  std::vector<Entry*> idle;
  for (auto& [name, entry] : jobs_) {
    if (entry.job.use_count() > 1) {
      entry.expires = now + entry.patience;
    } else {
      idle.push_back(&entry);
    }
  }
  if (idle.size() > kMaxIdleJobs) std::ranges::min(idle, {}, &Entry::expires)->ended = true;

  std::vector<JobName> ended;
  for (const auto& [name, entry] : jobs_) {
    if (entry.ended || entry.expires <= now) ended.push_back(name);
  }
  for (const JobName& name : ended) jobs_.erase(name);
  return ended;
}

Instant WarmJobs::next_ending() const {
  Instant next = kNever;
  for (const auto& [name, entry] : jobs_) next = std::min(next, entry.expires);
  return next;
}

}  // namespace gridfold
