#include "tools/sim/thesis.hpp"

#include <algorithm>
#include <queue>

#include "coordinator/placement/policy.hpp"
#include "tools/lab/dice.hpp"

namespace gridfold::sim {
namespace {

constexpr std::size_t kNodes = 100;
constexpr double kTaskBytes = 64e6;
constexpr double kSizeSpread = 62e6;
constexpr double kRedrawSeconds = 3;

struct Fleet {
  Fleet(const ThesisCase& setting, std::uint32_t seed) : dice(seed), transfer_scale(setting.transfer_scale) {
    for (std::size_t node = 0; node < kNodes; ++node) {
      speeds.push_back(dice["speed"][node].between(2e6, 14e6));
      std::vector<double>& sizes = tasks.emplace_back(static_cast<std::size_t>(dice["tasks"][node].between(4, 101)));
      std::ranges::fill(sizes, kTaskBytes);
      for (std::size_t task = 1; setting.unequal_sizes && task < sizes.size(); task += 2) {
        const double more = dice["size"][node][task].between(-kSizeSpread, kSizeSpread);
        sizes[task - 1] += more;
        sizes[task] -= more;
      }
      std::ranges::sort(sizes, std::greater());
      task_count += static_cast<double>(sizes.size());
      total_speed += speeds.back();
    }
  }

  // The thesis's Trans: the absolute value of a normal of mean 1 s and variance 2, whatever the task's size.
  [[nodiscard]] double transfer_seconds(std::size_t from, std::size_t to, double now) const {
    if (from == to) return 0;
    const auto draw = static_cast<std::uint64_t>(now / kRedrawSeconds);
    return transfer_scale * std::abs(1 + std::numbers::sqrt2 * dice[from][to][draw].normal());
  }

  [[nodiscard]] ThesisFigures figures(double seconds, std::uint32_t moved) const {
    return {seconds, seconds / (task_count * kTaskBytes / total_speed), 1 - moved / task_count};
  }

  lab::Dice dice;
  double transfer_scale;
  std::vector<double> speeds;
  std::vector<std::vector<double>> tasks;  // Each node's sizes, the largest first.
  double task_count = 0;
  double total_speed = 0;
};

// A batch policy plans once. A row is a node's tasks and stands for the smallest that is left, which is the one that
// Min-Min would take from a matrix with a row for each task.
class WholePlan final : public Matrix {
 public:
  explicit WholePlan(const Fleet& fleet) : fleet_(fleet) {
    seed = fleet.dice["order"].bits();
    runners.resize(kNodes);
    for (std::size_t from = 0; from < kNodes; ++from) {
      counts.push_back(static_cast<std::uint32_t>(fleet.tasks[from].size()));
      for (std::size_t to = 0; to < kNodes; ++to) costs.push_back({fleet.transfer_seconds(from, to, 0)});
      set_run_times(from);
    }
  }

  ThesisFigures run(Heuristic heuristic) && {
    heuristic(*this);
    return fleet_.figures(std::ranges::max(runners, {}, &Runner::ready).ready, moved_);
  }

 private:
  void set_run_times(std::size_t row) {
    for (std::size_t runner = 0; runner < kNodes; ++runner) {
      cost(row, runner).run = fleet_.tasks[row][counts[row] - 1] / fleet_.speeds[runner];
    }
  }

  bool on_assigned(std::size_t row, std::size_t runner) override {
    if (row != runner) ++moved_;
    if (counts[row] > 0) set_run_times(row);
    return true;
  }

  const Fleet& fleet_;
  std::uint32_t moved_ = 0;
};

// A pull policy is asked whenever a node falls idle with no task of its own.
ThesisFigures run_pull(const Fleet& fleet, const ChosenPolicy& policy) {
  double now = 0;
  StageView view{.link = [&](NodeId from, NodeId to) {
    return LinkEstimate{.rate = {kTaskBytes / fleet.transfer_seconds(raw(from), raw(to), now)}};
  }};
  using Idle = std::pair<double, std::size_t>;
  std::priority_queue<Idle, std::vector<Idle>, std::greater<>> idle;
  for (std::uint32_t node = 0; node < kNodes; ++node) {
    const auto tasks = static_cast<std::uint32_t>(fleet.tasks[node].size());
    view.nodes.push_back(
        {.id = NodeId{node}, .speed = {fleet.speeds[node]}, .may_take = false, .queued = {tasks, tasks * kTaskBytes}});
    idle.emplace(0, node);
  }
  const auto donor_for = [&](std::size_t taker) -> std::optional<std::size_t> {
    if (view.nodes[taker].queued.tasks > 0) return taker;
    StageView asked = view;
    asked.seed = fleet.dice["donor"][view.seed++].bits();
    asked.nodes[taker].may_take = true;
    const std::vector<Move> moves = policy.plan(std::move(asked));
    return moves.empty() ? std::nullopt : std::optional(moves.front().from);
  };

  std::uint32_t moved = 0;
  while (!idle.empty()) {
    const std::size_t node = idle.top().second;
    now = idle.top().first;
    idle.pop();
    const std::optional<std::size_t> donor = donor_for(node);
    if (!donor) continue;
    Work& queued = view.nodes[*donor].queued;
    queued = {queued.tasks - 1, queued.bytes - kTaskBytes};
    if (*donor != node) ++moved;
    idle.emplace(now + fleet.transfer_seconds(*donor, node, now) + kTaskBytes / fleet.speeds[node], node);
  }
  return fleet.figures(now, moved);
}

}  // namespace

Result<ThesisFigures> run_thesis(const ThesisCase& setting, std::uint32_t seeds) {
  GRIDFOLD_ASSIGN(const ChosenPolicy chosen, find_policy(setting.policy));
  const Heuristic heuristic = chosen.policy->heuristic;
  ThesisFigures mean;
  for (std::uint32_t seed = 1; seed <= seeds; ++seed) {
    const Fleet fleet(setting, seed);
    const ThesisFigures run = heuristic != nullptr ? WholePlan(fleet).run(heuristic) : run_pull(fleet, chosen);
    mean.seconds += run.seconds / seeds;
    mean.over_bound += run.over_bound / seeds;
    mean.locality += run.locality / seeds;
  }
  return mean;
}

}  // namespace gridfold::sim
