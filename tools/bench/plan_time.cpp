// Times the coordinator's first plan for a scenario's job, with every pair's link measured. See planning.sh.
#include <fmt/core.h>

#include <span>

#include "agent/node/jobs/task_pool.hpp"
#include "coordinator/fleet/fleet.hpp"
#include "coordinator/jobs/stage_board.hpp"
#include "coordinator/placement/flow_plan.hpp"
#include "tools/lab/scenario_file.hpp"
#include "tools/sim/model.hpp"

namespace gridfold {
namespace {

Fleet measured_fleet(const lab::Scenario& scenario) {
  Fleet fleet;
  const std::size_t nodes = scenario.nodes.size();
  for (std::size_t place = 0; place < nodes; ++place) fleet.add_member(sim::id_of(place), {});
  for (std::size_t from = 0; from < nodes; ++from) {
    Heartbeat heartbeat{.vitals = Vitals{.calibrated = {scenario.nodes[from].work.speed_mb_s * kMegabyte}}};
    for (std::size_t to = 0; to < nodes; ++to) {
      const LinkEstimate path = scenario.path(from, to);
      heartbeat.links.push_back({sim::id_of(to), path.round_trip, path.rate});
    }
    fleet.take(sim::id_of(from), heartbeat);
  }
  return fleet;
}

Result<> time_plan(const char* file) {
  GRIDFOLD_ASSIGN(const lab::Scenario scenario, lab::read_scenario(file, {.use = lab::Use::sim}));
  GRIDFOLD_ASSIGN(const ChosenPolicy flow, find_policy("flow"));
  const Fleet fleet = measured_fleet(scenario);
  StageBoard board;
  std::uint64_t tasks = 0;
  for (std::size_t place = 0; place < scenario.nodes.size(); ++place) {
    const lab::NodeWork& work = scenario.nodes[place].work;
    const auto bytes = static_cast<std::uint64_t>(work.tasks * work.task_mb * kMegabyte);
    board.add(sim::id_of(place));
    board.update(sim::id_of(place), {.slots = 1, .queued_tasks = work.tasks, .queued_bytes = bytes});
    tasks += work.tasks;
  }

  const Duration before = thread_cpu_time();
  const StageView view = board.view(fleet, {});
  const std::size_t started = flow.plan(view).size();
  const double seconds = to_seconds(thread_cpu_time() - before);
  const FlowPlan plan = plan_flow(view);
  fmt::print("{} tasks on {} nodes: planned in {:.3f} s of CPU, to end in {:.0f} s and not {:.0f} s; {} moves start\n",
             tasks, view.nodes.size(), seconds, plan.seconds, plan.seconds_unmoved, started);
  return {};
}

}  // namespace
}  // namespace gridfold

int main(int count, char** arguments) {
  for (const char* file : std::span(arguments, static_cast<std::size_t>(count)).subspan(1)) {
    if (const auto timed = gridfold::time_plan(file); !timed) {
      fmt::print(stderr, "{}\n", timed.error().message);
      return 1;
    }
  }
  return 0;
}
