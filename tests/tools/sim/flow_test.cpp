// `flow` against the bound and the other policies: a small tools/bench/policies_simulated.sh.
#include "coordinator/placement/policy.hpp"
#include "tests/tools/sim/scenarios.hpp"
#include "tools/sim/simulation.hpp"

namespace gridfold::sim {
namespace {

constexpr std::uint64_t kSeeds = 3;
constexpr double kNodes = 8;
constexpr double kTaskMb = 8;

std::string fleet(double tier, std::string_view top = "", std::string_view more = "") {
  return fmt::format(R"(
    task_mb = {}
    {}
    [[node]]
    count = {}
    speed_mb_s = {{ uniform = [0.25, 1.75] }}
    tasks = {{ uniform = [4, 100] }}
    link_mb_s = {{ log_uniform = [{}, {}] }}
    rtt_ms = 20
    {})",
                     kTaskMb, top, kNodes, tier / 5, tier * 5, more);
}

Figures run(const Model& model, const std::string& policy) { return test::must(simulate(model, policy)).figures; }

}  // namespace

TEST_CASE("flow ends near the bound, moves little more than it must, and loses to no policy") {
  for (const double tier : {10.0, 1.0, 0.1}) {
    for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
      CAPTURE(tier);
      CAPTURE(seed);
      const Model model = model_of(fleet(tier), seed);
      const Figures flow = run(model, "flow");
      CHECK(flow.over_bound() <= 1.04);
      CHECK(flow.moved_mb <= 1.25 * flow.excess_mb + kNodes * kTaskMb);
      for (const std::string& rival : policy_names()) {
        if (seed > 1 && test::must(find_policy(rival)).policy->heuristic != nullptr) continue;  // They take long.
        CHECK_MESSAGE(flow.makespan_s <= 1.02 * run(model, rival).makespan_s, rival);
      }
    }
  }
}

TEST_CASE("flow moves nothing among near nodes that would end before a far one, which reports last") {
  const Model model = model_of(R"(
    task_mb = 8
    node = [{ speed_mb_s = 1, tasks = 20 }, { speed_mb_s = 1 },
            { speed_mb_s = 1, tasks = 30, link_mb_s = 0.01, rtt_ms = 100 }])");
  CHECK(run(model, "flow").moved_mb == 0);
}

TEST_CASE("flow corrects wrong estimates") {
  for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
    CHECK_MESSAGE(run(model_of(fleet(1, "estimate_error = 0.3"), seed), "flow").over_bound() <= 1.08, seed);
  }
}

TEST_CASE("flow relieves a holder that slows in mid-job") {
  constexpr std::string_view kSlowed = R"([[node]]
    speed_mb_s = 1.5
    tasks = 100
    link_mb_s = 2
    slow_by = 10
    slow_at_share = 0.5)";
  double mean = 0;
  for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
    const Figures flow = run(model_of(fleet(10, "", kSlowed), seed), "flow");
    mean += flow.makespan_s / flow.recomputed_bound_s.value_or(0) / kSeeds;
  }
  CHECK(mean <= 1.1);
}

TEST_CASE("a light query moves nothing, however uneven the fleet") {
  const Model model = model_of(R"(
    task_mb = 0.1
    [[node]]
    count = 6
    speed_mb_s = { log_uniform = [100, 2000] }
    tasks = { uniform = [0, 40] }
    link_mb_s = 100
    rtt_ms = 2)");
  CHECK(run(model, "flow").moved_mb == 0);
}

}  // namespace gridfold::sim
