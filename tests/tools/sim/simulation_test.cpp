// Whole simulated jobs.
#include "tools/sim/simulation.hpp"

#include <map>
#include <set>

#include "coordinator/placement/policy.hpp"
#include "tests/tools/sim/scenarios.hpp"
#include "tools/sim/bounds.hpp"
#include "tools/sim/estimates.hpp"

namespace gridfold::sim {
namespace {

Figures figures(std::string_view scenario, const std::string& policy) {
  return test::must(simulate(model_of(scenario), policy)).figures;
}

constexpr std::string_view kUneven = R"(
  task_mb = 2
  task_spread = 0.5
  estimate_error = 0.3
  partial_mb = { log_uniform = [0.001, 2] }
  [[node]]
  count = 4
  speed_mb_s = { log_uniform = [0.2, 5] }
  tasks = { uniform = [0, 12] }
  link_mb_s = { log_uniform = [0.1, 20] }
  rtt_ms = { uniform = [0, 200] }
  [[node]]
  threads = 2
  speed_mb_s = 2
  tasks = 9
  up_mb_s = 1
  slow_by = 10
  slow_at_share = { uniform = [0, 1] }
)";

TEST_CASE("a local job takes the start's way out, the slowest node's tasks, and its partial's way back") {
  const Figures job = figures(R"(
    task_mb = 8
    [[node]]
    speed_mb_s = 4
    tasks = 1
    [[node]]
    speed_mb_s = 2
    threads = 2
    tasks = 5
    rtt_ms = 1000
    up_mb_s = 2
    partial_mb = 0.1
  )",
                              "local");
  CHECK(job.makespan_s == about(0.5 + 3 * 4 + 0.1 / 2 + 0.05 + 0.5 + 0.1 / 4, 1e-4));  // Encoded, sent and merged.
  CHECK(job.locality == 1);
  CHECK(job.moved_mb == 0);
  CHECK(job.input_mb == 48);
  CHECK(job.bound_s == about(40.0 / (4 + 2)));  // n2 computes at 4 and sheds at 2.
  CHECK(job.excess_mb == about(40.0 / 3));
}

TEST_CASE("an idle node fetches a task, and then runs it") {
  const Figures job = figures(R"(
    task_mb = 10
    [[node]]
    speed_mb_s = 2.5
    tasks = 2
    [[node]]
    speed_mb_s = 5
    down_mb_s = 2
  )",
                              "hadoop");
  CHECK(job.makespan_s == about(5 + 2, 0.01));
  CHECK(job.locality == 0.5);
  CHECK(job.moved_mb == 10);
}

TEST_CASE("a node slows in mid-task, and the bound is taken again from that moment") {
  const Figures job = figures(R"(
    [[node]]
    speed_mb_s = 1
    tasks = 10
    slow_by = 4
    slow_at_s = 4.5
    [[node]]
    speed_mb_s = 1
  )",
                              "local");
  CHECK(job.makespan_s == about(4.5 + 5.5 * 4));
  CHECK(job.bound_s == about(4.5 + 1 / 1.25));  // Both together would have done 9 MB by then.
  CHECK(job.recomputed_bound_s.value_or(0) == about(4.5 + 5.5 / 1.25));
}

TEST_CASE("a job of no tasks ends, and one too long is refused") {
  CHECK(figures("[[node]]\ncount = 3\nspeed_mb_s = 1", "").tasks == 0);
  const Model endless = model_of("task_mb = 10000\n[[node]]\nspeed_mb_s = 0.001\ntasks = 1");
  CHECK_CONTAINS(test::must_fail(simulate(endless, "")).message, "would take over 1,000,000 s");
}

TEST_CASE("unequal tasks keep a node's total") {
  const Model model = model_of("task_mb = 64\ntask_spread = 0.97\n[[node]]\nspeed_mb_s = 1\ntasks = 1001");
  const auto [least, most] = std::ranges::minmax(model.nodes[0].tasks, {}, &TaskSize::bytes);
  CHECK(model.nodes[0].data_bytes() == about(1001 * 64e6));
  CHECK((least.bytes >= 1'920'000 && least.bytes < 3'000'000));
  CHECK((most.bytes <= 126'080'000 && most.bytes > 125'000'000));
}

TEST_CASE("estimates are wrong by up to the given share") {
  const Model model = model_of("estimate_error = 0.3\n[[node]]\ncount = 200\nspeed_mb_s = 1\nlink_mb_s = 1");
  const Agenda agenda;
  const Estimates estimates(model, agenda);
  std::set<double> speeds;
  std::set<double> uplinks;
  for (const NodeModel& node : model.nodes) {
    speeds.insert(estimates.vitals(node.self.id)->calibrated.value / kMegabyte);
    uplinks.insert(estimates.access(node.self.id).up.value / kMegabyte);
  }
  for (const std::set<double>& shares : {speeds, uplinks}) {
    CHECK((*shares.begin() >= 0.7 && *shares.begin() < 0.73));
    CHECK((*shares.rbegin() <= 1.3 && *shares.rbegin() > 1.27));
  }
}

TEST_CASE("a seed decides everything") {
  for (const std::string& policy : policy_names()) {
    CAPTURE(policy);
    const auto run = [&](std::uint64_t seed) { return test::must(simulate(model_of(kUneven, seed), policy)).figures; };
    CHECK(run(7) == run(7));
    CHECK(run(7) != run(8));
  }
}

TEST_CASE("no policy, with or without speculation, changes which tasks are counted, or beats a bound") {
  std::vector<std::string> policies;
  for (const std::string& name : policy_names()) {
    for (const std::string& policy : {name, name + ":speculate=on", name + ":speculate=off"}) {
      if (find_policy(policy)) policies.push_back(policy);
    }
  }
  std::map<std::string, double> backups;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    const Model model = model_of(kUneven, seed);
    std::multiset<TaskName> all;
    for (std::uint32_t holder = 0; holder < model.nodes.size(); ++holder) {
      for (std::uint32_t task = 0; task < model.nodes[holder].tasks.size(); ++task) all.insert({holder, task});
    }
    for (const std::string& policy : policies) {
      INFO(policy, " on seed ", seed);
      const Outcome outcome = test::must(simulate(model, policy));
      std::multiset<TaskName> counted;
      for (const Run& run : outcome.timeline.runs) {
        if (run.counted) counted.insert(run.name);
      }
      CHECK(counted == all);
      CHECK(outcome.figures.makespan_s >= outcome.figures.bound_s);
      CHECK(outcome.figures.makespan_s + 1e-6 >= outcome.figures.recomputed_bound_s.value_or(kForever));
      backups[policy] += outcome.figures.backups;
    }
  }
  for (const auto& [policy, count] : backups) {
    CHECK_MESSAGE((count > 0) == test::must(find_policy(policy)).options.speculate, policy);
  }
}

}  // namespace
}  // namespace gridfold::sim
