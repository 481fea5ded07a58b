// `fifo`: jobs go in order of priority, and then of arrival.
#include <algorithm>
#include <tuple>

#include "coordinator/queueing/queue_policy.hpp"

namespace gridfold {
namespace {

class FifoQueue final : public QueuePolicy {
 public:
  [[nodiscard]] const Candidate* choose(std::span<const Candidate> candidates, Instant /*now*/) const override {
    return &*std::ranges::min_element(candidates, is_ahead_in_line);
  }
};

std::unique_ptr<QueuePolicy> make_fifo_queue(const QueueSettings& /*settings*/) {
  return std::make_unique<FifoQueue>();
}

}  // namespace

bool is_ahead_in_line(const Candidate& one, const Candidate& other) {
  return std::tie(other.job->ticket.priority, one.job->arrival) <
         std::tie(one.job->ticket.priority, other.job->arrival);
}

const QueueKind kFifoQueue{"fifo", make_fifo_queue};

}  // namespace gridfold
