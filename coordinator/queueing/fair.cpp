// `fair`: evens out the slots that jobs have had lately. Each step of priority doubles a job's share.
// It counts time and not tasks, so a small query that has just come runs straight through.
#include <algorithm>

#include "coordinator/queueing/queue_policy.hpp"

namespace gridfold {
namespace {

bool has_had_less(const Candidate& one, const Candidate& other, Instant now) {
  const auto weighed = [now](const QueuedJob& job) { return share_of(job.slots, now) / (1U << job.ticket.priority); };
  const double difference = weighed(*one.job) - weighed(*other.job);
  return difference == 0 ? is_ahead_in_line(one, other) : difference < 0;
}

class FairQueue final : public QueuePolicy {
 public:
  [[nodiscard]] const Candidate* choose(std::span<const Candidate> candidates, Instant now) const override {
    return &*std::ranges::min_element(
        candidates, [now](const auto& one, const auto& other) { return has_had_less(one, other, now); });
  }
};

std::unique_ptr<QueuePolicy> make_fair_queue(const QueueSettings& /*settings*/) {
  return std::make_unique<FairQueue>();
}

}  // namespace

const QueueKind kFairQueue{"fair", make_fair_queue};

}  // namespace gridfold
