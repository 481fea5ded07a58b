// `capacity`: each named queue has a share of the slots, and what one leaves idle is lent to the others. Within a queue
// the order is that of `fifo`.
#include <algorithm>

#include "coordinator/queueing/queue_policy.hpp"

namespace gridfold {
namespace {

class CapacityQueue final : public QueuePolicy {
 public:
  explicit CapacityQueue(const QueueSettings& settings) {
    double rest = kAllShares;
    for (const auto& [name, share] : settings.shares) {
      queues_[name].share = share;
      rest -= share;
    }
    queues_[kOthers].share = std::max(rest, 1.0);
  }

  [[nodiscard]] const Candidate* choose(std::span<const Candidate> candidates, Instant now) const override {
    const auto fullness = [&](const Candidate& task) {
      const Queue& queue = queues_.at(name_for(*task.job));
      return share_of(queue.slots, now) / queue.share;
    };
    return &*std::ranges::min_element(candidates, [&](const Candidate& one, const Candidate& other) {
      return fullness(one) == fullness(other) ? is_ahead_in_line(one, other) : fullness(one) < fullness(other);
    });
  }

  void on_start(const Candidate& task, Instant now) override { queues_[name_for(*task.job)].slots.add(1, now); }
  void on_end(const QueuedJob& job, Instant now) override { queues_[name_for(job)].slots.add(-1, now); }

 private:
  static constexpr const char* kOthers = "";  // The queues that have no share count as one, with what is left.

  struct Queue {
    double share = 0;
    Usage slots{kShareSpan};
  };

  [[nodiscard]] std::string name_for(const QueuedJob& job) const {
    return queues_.contains(job.ticket.queue) ? job.ticket.queue : kOthers;
  }

  std::map<std::string, Queue> queues_;
};

std::unique_ptr<QueuePolicy> make_capacity_queue(const QueueSettings& settings) {
  return std::make_unique<CapacityQueue>(settings);
}

}  // namespace

const QueueKind kCapacityQueue{"capacity", make_capacity_queue};

}  // namespace gridfold
