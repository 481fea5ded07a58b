#include "tools/sim/model.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "tools/sim/bounds.hpp"

namespace gridfold::sim {
namespace {

std::vector<TaskSize> draw_tasks(const lab::NodeWork& work, double spread, lab::Dice dice) {
  std::vector<TaskSize> tasks;
  for (std::uint32_t task = 0; task < work.tasks; ++task) {
    const bool paired = (task | 1) < work.tasks;
    const double more = paired ? dice[task / 2].between(-spread, spread) : 0;
    const double bytes = work.task_mb * kMegabyte * (task % 2 == 0 ? 1 + more : 1 - more);
    tasks.push_back({.bytes = static_cast<std::uint64_t>(std::max(1.0, std::round(bytes))), .rows = 1});
  }
  return tasks;
}

// Nodes that follow one trace start at different places in it.
Rate link_rate(std::optional<double> mb_s, const std::shared_ptr<const lab::Trace>& trace, lab::Dice dice) {
  const double seconds = trace ? static_cast<double>(trace->size()) : 0;
  return {.nominal = lab::rate_of(mb_s).value,
          .trace = trace,
          .trace_start = static_cast<std::size_t>(dice.between(0, seconds))};
}

// Each job reads the first of every node's tasks. The nodes then hold those of all jobs, one after the other.
std::vector<JobModel> draw_jobs(const lab::Workload& workload, lab::Dice dice, std::vector<NodeModel>& nodes) {
  std::vector<std::vector<TaskSize>> held;
  held.reserve(nodes.size());
  for (NodeModel& node : nodes) {
    held.push_back(std::exchange(node.tasks, {}));
    node.queues = workload.queues;
  }
  std::vector<JobModel> jobs;
  for (const lab::JobStream& sort : workload.jobs) {
    double time = 0;
    for (std::uint32_t number = 0; number < sort.count; ++number) {
      time += dice[jobs.size()].exponential(sort.every_s);
      jobs.push_back({sort, time});
      for (std::size_t place = 0; place < nodes.size(); ++place) {
        std::vector<TaskSize>& tasks = nodes[place].tasks;
        const std::uint32_t count = sort.tasks_of(static_cast<std::uint32_t>(held[place].size()));
        jobs.back().tasks.push_back({static_cast<std::uint32_t>(tasks.size()), count});
        std::ranges::copy(std::span(held[place]).first(count), std::back_inserter(tasks));
      }
    }
  }
  return jobs;
}

}  // namespace

double NodeModel::data_bytes() const {
  double bytes = 0;
  for (const TaskSize& task : tasks) bytes += static_cast<double>(task.bytes);
  return bytes;
}

Model::Model(lab::Scenario plan, std::uint64_t seed) : scenario(std::move(plan)), dice(lab::Dice(seed)["run"]) {
  for (const lab::ScenarioNode& node : scenario.nodes) {
    const lab::Dice own = dice[nodes.size()];
    nodes.push_back({.self = {id_of(nodes.size()), node.name},
                     .slots = node.threads,
                     .speed = {node.work.speed_mb_s * kMegabyte},
                     .uplink = link_rate(node.up_mb_s, node.up_trace, own["trace"]),
                     .downlink = link_rate(node.down_mb_s, node.down_trace, own["trace"]),
                     .tasks = draw_tasks(node.work, scenario.task_spread, own["tasks"]),
                     .partial_bytes = node.work.partial_mb * kMegabyte});
  }
  jobs = draw_jobs(scenario.workload.value_or(lab::Workload{.jobs = {lab::JobStream()}}), dice["jobs"], nodes);
  const double undisturbed = bound_of(nodes).seconds;
  for (std::size_t place = 0; place < nodes.size(); ++place) {
    const lab::NodeWork& work = scenario.nodes[place].work;
    nodes[place].speed.slow_by = work.slow_by;
    nodes[place].speed.slow_at =
        work.slow_at_share ? *work.slow_at_share * undisturbed : work.slow_at_s.value_or(kForever);
  }
}

double Model::private_rate(std::size_t from, std::size_t to, double time) const {
  const lab::TransferTimes times = scenario.transfer.value_or(lab::TransferTimes{});
  const auto draws = static_cast<std::uint64_t>(time / times.redraw_s.value_or(kForever));
  const double normal = dice[from][to][draws].normal();
  const double seconds = times.scale * std::abs(times.mean_s + std::sqrt(times.variance) * normal);
  return std::min(lab::kUnlimited.value, scenario.nodes[from].work.task_mb * kMegabyte / seconds);
}

}  // namespace gridfold::sim
