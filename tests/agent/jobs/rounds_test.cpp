// Jobs of several rounds, through owner, coordinator and workers.
#include <algorithm>

#include "tests/agent/jobs/model_fleet.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

constexpr ModelNode kHelper{.task_time = 100ms};

JobReport whole_report(const ModelFleet& fleet, const ModelOutcome& outcome) {
  if (const auto* error = std::get_if<Error>(&outcome.ending)) FAIL(error->message);
  CHECK(outcome.merged == fleet.all_tasks());
  return std::get<JobReport>(outcome.ending);
}

}  // namespace

TEST_CASE("a light round costs its three messages, and the job is forgotten at its end") {
  const ModelNode light{.tasks = 1, .task_time = 1ms, .delay = 1ms, .mb_s = 1000};
  ModelFleet fleet({light, light, light});
  fleet.run(2, {});
  CHECK(whole_report(fleet, fleet.run(2, {}, 20)).rounds == 20);
  CHECK(std::ranges::max(fleet.round_times) < 3 * 2ms + 1ms + 100us);
  fleet.cluster.run(100ms);
  CHECK(fleet.open_stages() == 0);
}

TEST_CASE("a task moves once, and goes on running where it went") {
  for (const std::string& policy : policy_names()) {
    if (policy == "local") continue;
    CAPTURE(policy);
    ModelFleet fleet({kHelper, kSlowAndHeavy, kHelper, kHelper});
    const JobReport report = whole_report(fleet, fleet.run(3, {.policy = policy}, 10));
    CHECK(report.locality < 0.2);
    CHECK(report.moved_bytes <= 40 * kMegabyte);
    CHECK(fleet.bulk_bytes_sent < 41e6);
    if (policy == "flow") CHECK(fleet.round_times.back() < 1500ms);
  }
}

TEST_CASE("a move that is too slow for one round is made for many, unless it cannot pay even then") {
  const auto run = [](double mb_s, std::uint32_t rounds) {
    ModelFleet fleet({{.tasks = 10, .task_time = 100ms, .mb_s = mb_s}, {.task_time = 10ms}});
    const ModelOutcome outcome = fleet.run(1, {}, rounds);
    return std::pair(whole_report(fleet, outcome).moved_bytes, outcome.took);
  };
  CHECK(run(0.8, 1).first == 0);
  CHECK(run(0.8, 100).first > 0);
  CHECK(run(0.8, 100).second < 50s);
  CHECK(run(0.02, 100).first == 0);
}

TEST_CASE("losing the coordinator or a helper costs at most the round under way") {
  for (const std::uint32_t victim : {1U, 4U}) {
    for (const bool returns : {false, true}) {
      CAPTURE(victim);
      CAPTURE(returns);
      ModelFleet fleet({kHelper, kSlowAndHeavy, kHelper, kHelper});
      fleet.after(7s, [&] { returns ? fleet.restart(victim) : fleet.kill(victim); });
      const ModelOutcome outcome = fleet.run(3, {}, 12);
      REQUIRE(std::holds_alternative<JobReport>(outcome.ending));
      CHECK(fleet.is_one_snapshot_each(outcome.merged, std::get<JobReport>(outcome.ending).versions));
      CHECK(fleet.round_times.size() == 12);
      CHECK(std::ranges::count_if(fleet.round_times, [](Duration took) { return took > 2500ms; }) <= 1);
    }
  }
}

TEST_CASE("a job starts over where a holder comes back with other rows, and names one that stays away") {
  const ModelNode holder{.tasks = 4};
  ModelFleet fleet({holder, holder, holder});
  fleet.after(1s, [&] { fleet.restart(3); });
  CHECK(whole_report(fleet, fleet.run(1, {.wait = 1min}, 5)).rounds == 5);
  CHECK(fleet.round_times.size() == 3 + 5);

  fleet.after(1s, [&] { fleet.kill(3); });
  const ModelOutcome outcome = fleet.run(1, {.partial = true}, 5);
  const auto& report = std::get<JobReport>(outcome.ending);
  REQUIRE(report.missing.size() == 1);
  CHECK(outcome.merged == fleet.all_tasks(report.missing));
}

TEST_CASE("workers forget a job whose owner has died") {
  const ModelNode holder{.tasks = 4};
  ModelFleet fleet({holder, holder, holder});
  fleet.submit(NodeId{3}, {}, 100);
  fleet.cluster.run(1s);
  fleet.kill(3);
  fleet.cluster.run(1min);
  CHECK(fleet.open_stages() == 2);
  fleet.cluster.run(kWarmPatience);
  CHECK(fleet.open_stages() == 0);
}

}  // namespace gridfold::test
