// `min-min`: again and again, of all queued tasks on all nodes, assign the one that would complete first. A node's
// tasks are of equal size, so the matrix is holders by runners with a count for each row (R. Zou, 2013). Of the whole
// plan, only the moves that must leave now are made; the rest is planned afresh from newer estimates.
#include <algorithm>
#include <optional>
#include <queue>

#include "coordinator/placement/policy.hpp"

namespace gridfold {
namespace {

constexpr std::uint32_t kMaxInbound = 2;   // Keeps a link busy from one input to the next; more would only queue.
constexpr std::uint32_t kMaxPrefetch = 6;  // Borrowed tasks that wait for a slot, each held in the taker's memory.

class MinMin {
 public:
  explicit MinMin(StageView view) : view_(std::move(view)) {
    for (const NodeLoad& node : view_.nodes) {
      unassigned_.push_back(node.queued.tasks);
      task_bytes_.push_back(node.task_bytes());
      ready_.push_back(node.seconds_for(node.in_hand.bytes));
    }
  }

  // A choice's time can only have grown since it was queued, so one that still holds on top is the smallest of all.
  std::vector<Move> plan() {
    for (std::size_t runner = 0; runner < view_.nodes.size(); ++runner) queue_best_for(runner);
    while (!choices_.empty()) {
      const Choice choice = choices_.top();
      choices_.pop();
      const bool holds = unassigned_[choice.holder] > 0 && choose(choice.holder, choice.runner) <= choice;
      const bool costs_changed = holds && assign(choice);
      if (holds && !costs_changed) {
        choices_.push(choose(choice.holder, choice.runner));
      } else {
        queue_best_for(choice.runner);
      }
    }
    return std::move(moves_);
  }

 private:
  // Ordered by completion; of equals, the one that moves nothing comes first.
  struct Choice {
    double completion;
    double transfer;
    std::size_t runner;
    std::size_t holder;
    auto operator<=>(const Choice&) const = default;
  };

  [[nodiscard]] Choice choose(std::size_t holder, std::size_t runner) const {
    const NodeLoad& node = view_.nodes[runner];
    const double transfer = view_.transfer_seconds(holder, runner);
    return {ready_[runner] + transfer + node.seconds_for(task_bytes_[holder]) * node.slots, transfer, runner, holder};
  }

  void queue_best_for(std::size_t runner) {
    std::optional<Choice> best;
    for (std::size_t holder = 0; holder < view_.nodes.size(); ++holder) {
      if (unassigned_[holder] == 0 || (holder != runner && !view_.nodes[runner].may_take)) continue;
      const Choice choice = choose(holder, runner);
      if (!best || choice < *best) best = choice;
    }
    if (best) choices_.push(*best);
  }

  // True where the task leaves now, which makes later transfers dearer.
  bool assign(const Choice& choice) {
    --unassigned_[choice.holder];
    const double run = view_.nodes[choice.runner].seconds_for(task_bytes_[choice.holder]);
    const bool leaves =
        choice.holder != choice.runner && is_needed_soon(view_.nodes[choice.runner], choice.transfer + run);
    ready_[choice.runner] += choice.transfer + run;
    if (!leaves) return false;
    view_.book(choice.holder, choice.runner);
    moves_.push_back({.from = choice.holder, .to = choice.runner});
    return true;
  }

  static bool is_needed_soon(const NodeLoad& taker, double seconds) {
    return taker.inbound.tasks < kMaxInbound && taker.in_hand.tasks < taker.slots + kMaxPrefetch &&
           taker.seconds_for(taker.in_hand.bytes + taker.queued.bytes) <= seconds * taker.slots;
  }

  StageView view_;
  std::vector<std::uint32_t> unassigned_;
  std::vector<double> task_bytes_;
  std::vector<double> ready_;
  std::priority_queue<Choice, std::vector<Choice>, std::greater<>> choices_;
  std::vector<Move> moves_;
};

}  // namespace

const Policy kMinMinPolicy{"min-min", [](StageView view) { return MinMin(std::move(view)).plan(); }};

}  // namespace gridfold
