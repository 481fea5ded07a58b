#include "coordinator/placement/speculation.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "schema/loan_limits.hpp"

namespace gridfold {
namespace {

// Speeds and rates are often wrong by this factor, and a backup takes bandwidth from the attempt that it races.
constexpr double kMargin = 1.25;

struct RunningTask {
  std::size_t holder = 0;
  std::uint32_t task = 0;
  double bytes = 0;
  double seconds_left = std::numeric_limits<double>::infinity();  // Of its best attempt.
  std::vector<std::size_t> runners;
};

double run_seconds(const NodeLoad& runner, double bytes) { return runner.seconds_for(bytes) * runner.slots; }

// For `bytes` that are part of a shipment. A link that is shared gives it an equal part, or all that the others leave.
double passage_seconds(const StageView& view, std::size_t from, std::size_t to, double bytes) {
  const NodeLoad& holder = view.nodes[from];
  const NodeLoad& taker = view.nodes[to];
  const double leaving = std::min(holder.outbound_bytes, bytes * static_cast<double>(holder.shipments.size()));
  const double arriving = bytes + taker.inbound.bytes - holder.bytes_bound_for(to);
  return std::max({bytes / view.link(holder.id, taker.id).rate.value, leaving / holder.uplink.value,
                   arriving / taker.downlink.value});
}

// `ahead` is the input that must reach the runner before this one. What is late is taken to need as long again.
double seconds_left_in_transit(const StageView& view, const AttemptView& attempt, double ahead) {
  const double passage = passage_seconds(view, attempt.holder, attempt.runner, ahead + attempt.bytes);
  const NodeLoad& runner = view.nodes[attempt.runner];
  const double busy = runner.seconds_for(runner.in_hand.bytes - runner.inbound.bytes);
  return std::max({std::abs(passage - attempt.transit_seconds), busy, attempt.overdue_seconds}) +
         run_seconds(runner, attempt.bytes);
}

// `behind` is the input that the runner will come to after this one.
double seconds_left_at_runner(const StageView& view, const AttemptView& attempt, double behind) {
  const NodeLoad& runner = view.nodes[attempt.runner];
  const double arrived = runner.in_hand.bytes - runner.inbound.bytes;
  const std::uint32_t tasks = std::max(runner.in_hand.tasks - runner.inbound.tasks, 1U);
  const double seconds =
      tasks <= runner.slots ? run_seconds(runner, arrived / tasks) : runner.seconds_for(arrived - behind);
  return std::max(seconds, attempt.overdue_seconds);
}

// The last to finish comes first.
std::vector<RunningTask> running_tasks(const StageView& view, std::span<const AttemptView> attempts) {
  std::map<std::pair<std::size_t, std::size_t>, double> shipped;
  std::map<std::size_t, double> behind;
  for (const AttemptView& attempt : attempts) behind[attempt.runner] += attempt.in_transit ? 0 : attempt.bytes;

  std::map<std::pair<std::size_t, std::uint32_t>, RunningTask> by_name;
  for (const AttemptView& attempt : attempts) {
    RunningTask& task =
        by_name.try_emplace({attempt.holder, attempt.task}, RunningTask{attempt.holder, attempt.task, attempt.bytes})
            .first->second;
    double& ahead = shipped[{attempt.holder, attempt.runner}];
    const double left = attempt.in_transit
                            ? seconds_left_in_transit(view, attempt, std::exchange(ahead, ahead + attempt.bytes))
                            : seconds_left_at_runner(view, attempt, behind[attempt.runner] -= attempt.bytes);
    task.seconds_left = std::min(task.seconds_left, left);
    task.runners.push_back(attempt.runner);
  }
  std::vector<RunningTask> tasks;
  tasks.reserve(by_name.size());
  for (auto& [name, task] : by_name) tasks.push_back(std::move(task));
  std::ranges::stable_sort(tasks, std::greater(), &RunningTask::seconds_left);
  return tasks;
}

double backup_seconds(const StageView& view, const RunningTask& task, std::size_t runner) {
  const NodeLoad& holder = view.nodes[task.holder];
  const NodeLoad& taker = view.nodes[runner];
  if (runner == task.holder) return run_seconds(taker, task.bytes);
  const LinkEstimate link = view.link(holder.id, taker.id);
  const double bytes = holder.bytes_bound_for(runner) + task.bytes;
  const double leaving =
      task.bytes + std::min(holder.outbound_bytes, bytes * static_cast<double>(holder.shipments.size()));
  const double passage = std::max(passage_seconds(view, task.holder, runner, bytes), leaving / holder.uplink.value);
  return loan_seconds(link) + passage + run_seconds(taker, task.bytes);
}

std::optional<std::size_t> best_runner(const StageView& view, const RunningTask& task) {
  std::optional<std::size_t> best;
  double soonest = (task.seconds_left - to_seconds(kLeastBackupGain)) / kMargin;
  for (std::size_t runner = 0; runner < view.nodes.size(); ++runner) {
    const NodeLoad& node = view.nodes[runner];
    const bool may_run = runner == task.holder || (node.may_take && task.bytes <= view.movable_bytes);
    if (!may_run || !node.is_idle() || std::ranges::count(task.runners, runner) > 0) continue;
    if (const double seconds = backup_seconds(view, task, runner); seconds < soonest) {
      soonest = seconds;
      best = runner;
    }
  }
  return best;
}

// Tasks that have not started need this long. To hurry one that ends before them would gain nothing.
double queued_seconds(const StageView& view) {
  double longest = 0;
  for (const NodeLoad& node : view.nodes) {
    if (node.queued.tasks > 0) longest = std::max(longest, node.seconds_for(node.queued.bytes + node.in_hand.bytes));
  }
  return longest;
}

}  // namespace

std::vector<Backup> plan_backups(StageView view, std::span<const AttemptView> attempts) {
  std::vector<Backup> backups;
  const double floor = queued_seconds(view);
  for (const RunningTask& task : running_tasks(view, attempts)) {
    if (task.seconds_left <= floor) break;
    const std::optional<std::size_t> runner = best_runner(view, task);
    if (!runner) {
      // The stage must wait for this task, so the earlier ones are worth no traffic. Their holders still take them
      // back, which frees takers, and one of those may be the node that can help here.
      view.movable_bytes = 0;
      continue;
    }
    const Work work{1, task.bytes};
    const bool moves = *runner != task.holder;
    backups.push_back({task.holder, task.task, *runner, moves ? task.bytes : 0});
    view.nodes[*runner].in_hand += work;
    view.movable_bytes -= backups.back().moved_bytes;
    if (moves) view.ship(task.holder, *runner, work);
  }
  return backups;
}

}  // namespace gridfold
