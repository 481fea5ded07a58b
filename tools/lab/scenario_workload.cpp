// Reads a scenario's [[job]], [background] and [queues]: many jobs, on machines that have other work.
#include <cmath>

#include "agent/node/queue_config.hpp"
#include "schema/text.hpp"
#include "tools/lab/scenario_parts.hpp"

namespace gridfold::lab {
namespace {

constexpr std::int64_t kMaxJobsInStream = 10'000;
constexpr double kMinSpellSeconds = 0.1;  // Shorter ones would not show in a sample of the load.

JobStream read_stream(const TomlReader& table) {
  JobStream jobs;
  jobs.count = static_cast<std::uint32_t>(table.integer("count", 1, kMaxJobsInStream).value_or(jobs.count));
  jobs.every_s = table.number("every_s", 0, kMaxSeconds).value_or(jobs.every_s);
  jobs.share = table.number("share", 0, 1).value_or(jobs.share);
  jobs.kind = table.text("kind").value_or(jobs.kind);
  jobs.queue = table.text("queue").value_or(jobs.queue);
  jobs.priority =
      static_cast<std::uint32_t>(table.integer("priority", kLowestPriority, kHighestPriority).value_or(jobs.priority));
  return jobs;
}

Background read_background(const TomlReader& table) {
  Background load;
  load.low = table.number("low", 0, 1).value_or(load.low);
  load.high = table.number("high", load.low, 1).value_or(load.low);
  load.spell_s = table.number("spell_s", kMinSpellSeconds, kMaxSeconds).value_or(load.spell_s);
  return load;
}

}  // namespace

std::uint32_t JobStream::tasks_of(std::uint32_t held) const {
  return static_cast<std::uint32_t>(std::ceil(share * held));
}

void read_workload(const ScenarioSource& source, Scenario& scenario) {
  Workload workload{.background = read_background(source.top.table("background")),
                    .queues = read_queue_settings(source.top.table("queues"))};
  std::uint64_t tasks = 0;
  for (const TomlReader& table : source.top.tables("job")) {
    const JobStream& jobs = workload.jobs.emplace_back(read_stream(table));
    for (const ScenarioNode& node : scenario.nodes) tasks += std::uint64_t{jobs.count} * jobs.tasks_of(node.work.tasks);
    if (tasks > kMaxTasks) table.refuse("count", fmt::format("makes over {} tasks in all", format_count(kMaxTasks)));
  }
  if (workload.jobs.empty()) workload.jobs.emplace_back();
  for (const char* key : {"job", "background", "queues"}) {
    if (source.simulates(source.top, key)) scenario.workload = workload;
  }
}

}  // namespace gridfold::lab
