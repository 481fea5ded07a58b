// The batch policies, live: a heuristic plans a stage's queued tasks, with a row for each holder. Of the whole plan,
// only the moves that must leave now are made; the rest is planned afresh from newer estimates.
#include <algorithm>
#include <set>

#include "coordinator/placement/matrix.hpp"
#include "coordinator/placement/policy.hpp"

namespace gridfold {
namespace {

constexpr std::uint32_t kMaxInbound = 2;   // Keeps a link busy from one input to the next; more would only queue.
constexpr std::uint32_t kMaxPrefetch = 6;  // Borrowed tasks that wait for a slot, each held in the taker's memory.

// The heuristics take up to cubic time, which must not keep the coordinator from its heartbeats. A plan that has read
// this many costs ends with the moves that it has.
constexpr std::uint64_t kMaxCostsScanned = 30'000'000;

class StageMatrix final : public Matrix {
 public:
  explicit StageMatrix(StageView view) : view_(std::move(view)) {
    seed = view_.seed;
    for (std::size_t index = 0; index < view_.nodes.size(); ++index) {
      const NodeLoad& node = view_.nodes[index];
      runners.push_back({node.seconds_for(node.in_hand.bytes), node.slots});
      if (node.queued.tasks == 0) continue;
      counts.push_back(node.queued.tasks);
      holders_.push_back(index);
    }
    costs.reserve(holders_.size() * runners.size());
    for (const std::size_t holder : holders_) {
      const double bytes = view_.nodes[holder].task_bytes();
      for (std::size_t runner = 0; runner < runners.size(); ++runner) {
        const NodeLoad& node = view_.nodes[runner];
        costs.push_back({transfer(holder, runner), node.seconds_for(bytes) * node.slots});
      }
    }
  }

  std::vector<Move> plan(Heuristic heuristic) && {
    for (std::size_t runner = 0; runner < runners.size(); ++runner) {
      if (has_room(view_.nodes[runner]) && needs_any_soon(runner)) takers_.insert(runner);
    }
    if (!takers_.empty()) heuristic(*this);
    return std::move(moves_);
  }

 private:
  [[nodiscard]] double transfer(std::size_t holder, std::size_t runner) const {
    return view_.nodes[runner].may_take || runner == holder ? view_.transfer_seconds(holder, runner) : kBarred;
  }

  static bool has_room(const NodeLoad& taker) {
    return taker.may_take && taker.inbound.tasks < kMaxInbound && taker.in_hand.tasks < taker.slots + kMaxPrefetch;
  }

  // Whether the runner would be out of work before a task that left now had come and run.
  bool needs_soon(std::size_t row, std::size_t runner) {
    const NodeLoad& taker = view_.nodes[runner];
    const Cost pair = cost(row, runner);
    return taker.seconds_for(taker.in_hand.bytes + taker.queued.bytes) <= pair.transfer * taker.slots + pair.run;
  }

  bool needs_any_soon(std::size_t runner) {
    for (std::size_t row = 0; row < holders_.size(); ++row) {
      if (holders_[row] != runner && needs_soon(row, runner)) return true;
    }
    return false;
  }

  // A taker gets its tasks in the plan's order, so once one of them can wait, all the later ones can.
  bool on_assigned(std::size_t row, std::size_t runner) override {
    if (holders_[row] != runner && takers_.contains(runner)) {
      const bool leaves = needs_soon(row, runner);
      if (leaves) move(row, runner);
      if (!leaves || !has_room(view_.nodes[runner])) takers_.erase(runner);
    }
    return !takers_.empty() && costs_scanned < kMaxCostsScanned;
  }

  // It makes later transfers dearer, out of the holder and into the taker.
  void move(std::size_t moved_row, std::size_t taker) {
    const std::size_t holder = holders_[moved_row];
    view_.book(holder, taker);
    moves_.push_back({.from = holder, .to = taker});
    for (std::size_t runner = 0; runner < runners.size(); ++runner)
      cost(moved_row, runner).transfer = transfer(holder, runner);
    for (std::size_t row = 0; row < holders_.size(); ++row) cost(row, taker).transfer = transfer(holders_[row], taker);
  }

  StageView view_;
  std::vector<std::size_t> holders_;  // By row.
  std::set<std::size_t> takers_;      // The runners to which a task may yet leave now.
  std::vector<Move> moves_;
};

template <Heuristic heuristic>
std::vector<Move> plan(StageView view, const PolicyOptions& /*options*/) {
  return StageMatrix(std::move(view)).plan(heuristic);
}

template <Heuristic heuristic>
constexpr Policy batch_policy(std::string_view name) {
  return {.name = name, .plan = plan<heuristic>, .heuristic = heuristic};
}

}  // namespace

constexpr Policy kMinMinPolicy = batch_policy<min_min>("min-min");
constexpr Policy kMaxMinPolicy = batch_policy<max_min>("max-min");
constexpr Policy kSufferagePolicy = batch_policy<sufferage>("sufferage");
constexpr Policy kFastGreedyPolicy = batch_policy<fast_greedy>("fast-greedy");
constexpr Policy kMctPolicy = batch_policy<mct>("mct");
constexpr Policy kMetPolicy = batch_policy<met>("met");
constexpr Policy kOlbPolicy = batch_policy<olb>("olb");

}  // namespace gridfold
