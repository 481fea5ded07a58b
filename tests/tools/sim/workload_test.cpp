// Many jobs, on machines that have other work.
#include <map>

#include "tests/tools/sim/scenarios.hpp"
#include "tools/sim/simulation.hpp"

namespace gridfold::sim {
namespace {

TEST_CASE("tasks get what other software leaves of a core, and at least a tenth") {
  for (const auto& [load, seconds] : {std::pair(0.0, 10.0), {0.75, 40.0}, {1.0, 100.0}}) {
    const Model model = model_of(fmt::format("[[node]]\nspeed_mb_s = 1\ntasks = 10\n[background]\nlow = {}", load));
    const Figures figures = test::must(simulate(model, "local")).figures;
    CHECK(figures.mean_job_s == about(seconds, 0.01));
    CHECK(figures.overloaded_s == about(seconds, 0.1));
  }
}

TEST_CASE("under each queue policy every task of every job counts once, and bayes overloads least") {
  std::map<std::string, Figures> by_policy;
  for (const std::string& policy : queue_policy_names()) {
    const Model model = model_of(fmt::format(R"(queues.policy = "{}"
      background = {{ low = 0.1, high = 0.5 }}
      node = [{{ count = 3, threads = 2, speed_mb_s = 10, tasks = {{ uniform = [30, 150] }} }}]
      job = [{{ count = 2, every_s = 2 }}, {{ count = 8, every_s = 1, share = 0.02 }}])",
                                             policy));
    by_policy[policy] = test::must(simulate(model, "flow")).figures;
    CHECK(by_policy[policy].jobs == 10);
  }
  CHECK(by_policy["bayes"].overloaded_s < by_policy["fair"].overloaded_s);
  CHECK(by_policy["fair"].mean_job_s < by_policy["fifo"].mean_job_s);
}

}  // namespace
}  // namespace gridfold::sim
