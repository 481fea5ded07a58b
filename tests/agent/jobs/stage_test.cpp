// A stage's whole path through owner, coordinator and workers.
#include "tests/agent/jobs/model_fleet.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

template <class Ending>
Ending ended(const ModelOutcome& outcome) {
  if (const auto* error = std::get_if<Error>(&outcome.ending)) INFO(error->message);
  REQUIRE(std::holds_alternative<Ending>(outcome.ending));
  return std::get<Ending>(outcome.ending);
}

}  // namespace

TEST_CASE("a light stage takes the path owner, coordinator, worker, owner, and moves nothing") {
  const ModelNode light{.tasks = 1, .task_time = 1ms, .delay = 1ms, .mb_s = 1000};
  ModelFleet fleet({light, light, light});
  fleet.run(2, {});
  const ModelOutcome outcome = fleet.run(2, {});
  CHECK(outcome.merged == fleet.all_tasks());
  CHECK(ended<JobReport>(outcome).locality == 1);
  CHECK(outcome.took < 3 * 2ms + 1ms + 100us);
}

TEST_CASE("every moving policy relieves a slow, data-heavy node") {
  for (const std::string& policy : policy_names()) {
    CAPTURE(policy);
    ModelFleet fleet({kIdle, kSlowAndHeavy, kIdle, kIdle});
    const ModelOutcome outcome = fleet.run(3, {.policy = policy});
    const auto report = ended<JobReport>(outcome);
    CHECK(outcome.merged == fleet.all_tasks());
    CHECK(report.rows_scanned == 400);
    CHECK(report.moved_bytes == (40 - report.nodes[1].tasks_run) * kMegabyte);
    CHECK((policy == "local" ? outcome.took >= 40s : outcome.took < (policy == "met" ? 5s : 2100ms)));
  }
}

TEST_CASE("flow lends nothing to an idle node that could not deliver its partial in time") {
  for (const double partial_bytes : {1e3, 20e6}) {
    ModelFleet fleet({{.tasks = 30, .task_time = 1s}, {.task_time = 1s, .mb_s = 0.5}});
    fleet.partial_bytes = partial_bytes;
    const ModelOutcome outcome = fleet.run(1, {});
    CHECK(outcome.merged == fleet.all_tasks());
    CHECK(outcome.took < (partial_bytes > 1e6 ? 30'100ms : 24s));
  }
}

TEST_CASE("min-min is not drawn into a slow link, and hadoop is unless it takes its tasks back") {
  const std::vector<ModelNode> nodes{{.tasks = 40}, {.mb_s = 0.05}, {.mb_s = 0.05}};
  CHECK(ModelFleet(nodes).run(1, {.policy = "min-min"}).took < 4100ms);
  CHECK(ModelFleet(nodes).run(1, {.policy = "hadoop:speculate=off"}).took > 20s);

  ModelFleet fleet(nodes);
  const ModelOutcome outcome = fleet.run(1, {.policy = "hadoop"});
  const auto report = ended<JobReport>(outcome);
  CHECK(outcome.merged == fleet.all_tasks());
  CHECK(report.backups == 2);
  CHECK(report.locality == 1);
  CHECK(report.moved_bytes == 2 * kMegabyte);
}

TEST_CASE("a straggler's own task is backed up, and the stage does not wait for the loser") {
  for (const std::string& name : policy_names()) {
    if (name == "local") continue;
    CAPTURE(name);
    ModelFleet fleet({{.tasks = 3}, {.tasks = 1, .task_time = 60s}});
    const ModelOutcome outcome = fleet.run(1, {.policy = name + ":speculate=on"});
    CHECK(outcome.merged == fleet.all_tasks());
    CHECK(ended<JobReport>(outcome).backups >= 1);
    CHECK(outcome.took < 1s);
  }
}

TEST_CASE("a backup that would not finish clearly sooner is not started") {
  const ModelNode straggler{.tasks = 1, .task_time = 10s};
  for (const ModelNode& idle : {ModelNode{.task_time = 9s}, ModelNode{.mb_s = 0.05}}) {
    CHECK(ended<JobReport>(ModelFleet({straggler, idle}).run(1, {.policy = "hadoop"})).backups == 0);
  }
}

TEST_CASE("large partials meet before a slow link to the owner, and small ones do not wait") {
  std::vector<ModelNode> nodes(9, {.tasks = 1});
  nodes[0].mb_s = 0.1;
  const auto run = [&](double partial_bytes, MergeShape shape) {
    ModelFleet fleet(nodes);
    fleet.partial_bytes = partial_bytes;
    ModelOutcome outcome = fleet.run(1, {.policy = "local", .merge = shape});
    CHECK(outcome.merged == fleet.all_tasks());
    CHECK(ended<JobReport>(outcome).rows_scanned == 90);
    return outcome;
  };
  CHECK(run(1e6, MergeShape::direct).took > 80s);
  for (const MergeShape shape : {MergeShape::automatic, MergeShape::tree, MergeShape::partitioned}) {
    const ModelOutcome outcome = run(1e6, shape);
    CHECK(outcome.took < 11s);
    CHECK((shape == MergeShape::automatic || ended<JobReport>(outcome).merge == name_of(shape)));
  }
  CHECK(run(200, MergeShape::automatic).took == run(200, MergeShape::direct).took);
}

TEST_CASE("a holder lends one taker only so many tasks at once, however small they are") {
  TaskLedger ledger(NodeId{1}, 7, std::vector<TaskSize>(1000, {1, 1}));
  std::uint32_t lent = 0;
  while (ledger.lend(NodeId{2}, {})) ++lent;
  CHECK(lent == kMaxLoansPerTaker);
  CHECK(ledger.lend(NodeId{3}, {}).has_value());
}

TEST_CASE("a silent node is named after the timeout") {
  ModelFleet fleet({{.tasks = 1}, {.tasks = 2}, {.tasks = 4}});
  fleet.cluster.freeze(NodeId{2}, 1h);
  const ModelOutcome strict = fleet.run(3, {.brief = {.timeout_ms = 2000}});
  CHECK(ended<Error>(strict).code == Errc::missing_node);
  CHECK_CONTAINS(ended<Error>(strict).message, "n2 is silent");
  CHECK(strict.took < 2100ms);

  const ModelOutcome partial = fleet.run(3, {.brief = {.timeout_ms = 2000}, .partial = true});
  CHECK(ended<JobReport>(partial).missing.at(0).name == "n2");
  CHECK(partial.merged == fleet.all_tasks({{NodeId{2}}}));
}

TEST_CASE("a busy node is not silent") {
  ModelFleet fleet({kIdle, {.tasks = 2, .task_time = 60s}});
  CHECK(fleet.run(1, {.brief = {.timeout_ms = 1000}, .policy = "local"}).merged == fleet.all_tasks());
}

TEST_CASE("a new coordinator carries a stage on, and nothing is run twice") {
  ModelFleet fleet({kIdle, kSlowAndHeavy, kIdle});
  fleet.after(500ms, [&] { fleet.cluster.hand_over(NodeId{3}); });
  const ModelOutcome outcome = fleet.run(2, {});
  CHECK(outcome.merged == fleet.all_tasks());
  CHECK(ended<JobReport>(outcome).retries == 0);
  CHECK(outcome.took < 3100ms);
}

TEST_CASE("the tasks that a dead taker ran are run again") {
  ModelFleet fleet({kIdle, kSlowAndHeavy, kIdle});
  fleet.after(700ms, [&] { fleet.kill(3); });
  const ModelOutcome outcome = fleet.run(1, {});
  CHECK(outcome.merged == fleet.all_tasks());
  CHECK(fleet.tasks_begun() >= 40 + 6);
  CHECK(ended<JobReport>(outcome).missing.empty());
}

TEST_CASE("a node that restarts in mid-job redoes its own tasks, and nobody else does") {
  ModelFleet fleet({{.tasks = 30}, {.tasks = 30}, {.tasks = 30}});
  fleet.crowding_odds = 0.3;
  fleet.after(1550ms, [&] { fleet.restart(3); });
  const ModelOutcome outcome = fleet.run(2, {.policy = "local"});
  CHECK(outcome.merged == fleet.all_tasks());
  CHECK(fleet.tasks_begun() <= 90 + 16);
  CHECK(outcome.took < 5s);
}

TEST_CASE("a holder that restarts is helped again") {
  ModelFleet fleet({kIdle, kSlowAndHeavy, kIdle, kIdle});
  fleet.after(700ms, [&] { fleet.restart(2); });
  const ModelOutcome outcome = fleet.run(3, {});
  CHECK(outcome.merged == fleet.all_tasks());
  CHECK(outcome.took < 3500ms);
}

TEST_CASE("a straggler is waited for, and the others' work is kept") {
  ModelFleet fleet({{.tasks = 1}, {.tasks = 2}, {.tasks = 4}});
  fleet.kill(3);
  SUBCASE("it returns") {
    fleet.after(2min, [&] { fleet.restart(3); });
    const ModelOutcome outcome = fleet.run(2, {.policy = "local", .wait = 30min});
    CHECK(outcome.merged == fleet.all_tasks());
    CHECK(fleet.tasks_begun() == 7);
    CHECK(outcome.took < 150s);
  }
  SUBCASE("it does not") {
    const ModelOutcome strict = fleet.run(2, {.wait = 1min});
    CHECK_CONTAINS(ended<Error>(strict).message, "n3 is down");
    CHECK((strict.took >= 1min && strict.took < 1min + 1s));
    CHECK(fleet.run(2, {.partial = true, .wait = 1min}).merged == fleet.all_tasks({{NodeId{3}}}));
  }
}

TEST_CASE("a partial answer does not wait for a lender that has died") {
  ModelFleet fleet({{.tasks = 2}, kSlowAndHeavy, {.tasks = 2}});
  fleet.after(280ms, [&] { fleet.kill(2); });
  CHECK(fleet.run(1, {.policy = "hadoop", .partial = true}).took < 4s);
}

TEST_CASE("a task that always fails ends the stage with its error and its node") {
  ModelFleet fleet({kIdle, {.tasks = 3}});
  fleet.task_failure_odds = 1;
  CHECK(ended<Error>(fleet.run(1, {})).message == "on n2: a read failed");
  fleet.cluster.run(1s);
  CHECK(fleet.open_stages() == 0);
}

TEST_CASE("without a coordinator only a local stage runs") {
  ModelFleet fleet({kIdle, {.tasks = 3}});
  fleet.cluster.freeze(NodeId{1}, 1h);
  CHECK_CONTAINS(ended<Error>(fleet.run(2, {})).message, "the coordinator n1 did not answer");
  CHECK(fleet.run(2, {.local = true}).merged == fleet.all_tasks());
}

TEST_CASE("a node that is down is still missing under the next coordinator, which knows since when at the latest") {
  ModelFleet fleet({{.tasks = 1}, {.tasks = 2}, {.tasks = 4}});
  fleet.kill(3);
  fleet.cluster.run(1min);
  const auto silence = [&] {
    const ModelOutcome outcome = fleet.run(1, {.partial = true});
    CHECK(outcome.merged == fleet.all_tasks({{NodeId{3}}}));
    return fleet.cluster.clock(NodeId{1}) - ended<JobReport>(outcome).missing.at(0).heard;
  };
  CHECK(std::chrono::abs(silence() - 1min) < 2s);
  fleet.cluster.hand_over(NodeId{2});
  fleet.cluster.run_until([&] { return fleet.cluster.agreed_leader() == NodeId{2}; }, 10s);
  CHECK_CONTAINS(ended<Error>(fleet.run(1, {})).message, "n3 is down");
  CHECK(silence() > 1s);
  fleet.restart(3);
  fleet.cluster.run(2s);
  const ModelOutcome outcome = fleet.run(1, {});
  CHECK(outcome.merged == fleet.all_tasks());
}

TEST_CASE("a node that restarts while its old connection still looks open counts once, whenever that happens") {
  for (Duration moment{}; moment < 300ms; moment += 23ms) {
    ModelFleet fleet({{.tasks = 1}, {.tasks = 2}, {.tasks = 4}});
    fleet.crowding_odds = 1;
    fleet.after(moment, [&] { fleet.restart(2); });
    const ModelOutcome outcome = fleet.run(3, {.policy = "local"});
    CHECK(ended<JobReport>(outcome).nodes.size() == 3);
    CHECK(fleet.is_one_snapshot_each(outcome.merged, ended<JobReport>(outcome).versions));
  }
}

TEST_CASE("a coordinator that stops in mid-job and returns causes one change of coordinator, and redoes only its own") {
  ModelFleet fleet({{.tasks = 10}, {.tasks = 20}, {.tasks = 40}});
  fleet.after(550ms, [&] { fleet.kill(1); });
  fleet.after(10s, [&] { fleet.restart(1); });
  const ModelOutcome outcome = fleet.run(2, {.policy = "local", .wait = 1min});
  CHECK(outcome.merged == fleet.all_tasks());
  CHECK(fleet.tasks_begun() == 70 + 6);
  fleet.cluster.run(1min);
  CHECK(fleet.cluster.terms_led() == 2);
}

}  // namespace gridfold::test
