// A stage's whole path through owner, coordinator and workers.
#include "tests/agent/jobs/model_fleet.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

const ModelNode kIdle;
const ModelNode kSlowAndHeavy{.tasks = 40, .task_time = 1s};

template <class Ending>
Ending ended(const ModelOutcome& outcome) {
  if (const auto* error = std::get_if<Error>(&outcome.ending)) INFO(error->message);
  REQUIRE(std::holds_alternative<Ending>(outcome.ending));
  return std::get<Ending>(outcome.ending);
}

// Schedules faults on any node but the owner.
void plant_faults(ModelFleet& fleet, std::mt19937& random, std::uint32_t nodes, std::uint32_t owner) {
  const auto any_node = [&] { return 1 + static_cast<std::uint32_t>(random() % nodes); };
  for (auto faults = random() % 4; faults > 0; --faults) {
    const std::uint32_t a = any_node();
    const std::uint32_t b = any_node();
    const auto kind = random() % 5;
    fleet.after(1ms * (random() % 1500), [=, &fleet] {
      if (kind == 0) return fleet.elect(owner);
      if (kind == 1 || a == owner) return fleet.break_link(a, b);
      if (kind == 2) return fleet.restart(a);
      kind == 3 ? fleet.kill(a) : fleet.freeze(a);
      fleet.after(1500ms, [=, &fleet] { fleet.elect(owner); });
    });
  }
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
  fleet.freeze(2);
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
  fleet.after(500ms, [&] { fleet.elect(3); });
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
  CHECK(ended<JobReport>(outcome).retries >= 6);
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
    fleet.after(20min, [&] { fleet.restart(3); });
    const ModelOutcome outcome = fleet.run(2, {.policy = "local", .wait = 30min});
    CHECK(outcome.merged == fleet.all_tasks());
    CHECK(fleet.tasks_begun() == 7);
    CHECK(outcome.took < 21min);
  }
  SUBCASE("it does not") {
    const ModelOutcome strict = fleet.run(2, {.wait = 10min});
    CHECK_CONTAINS(ended<Error>(strict).message, "n3 is down");
    CHECK((strict.took >= 10min && strict.took < 10min + 1s));
    CHECK(fleet.run(2, {.partial = true, .wait = 10min}).merged == fleet.all_tasks({{NodeId{3}}}));
  }
}

TEST_CASE("a partial answer does not wait for a lender that has died") {
  ModelFleet fleet({{.tasks = 2}, kSlowAndHeavy, {.tasks = 2}});
  fleet.after(280ms, [&] { fleet.kill(2); });
  CHECK(fleet.run(1, {.policy = "hadoop", .partial = true}).took < 2s);
}

TEST_CASE("a task that always fails ends the stage with its error and its node") {
  ModelFleet fleet({kIdle, {.tasks = 3}});
  fleet.task_failure_odds = 1;
  CHECK(ended<Error>(fleet.run(1, {})).message == "on n2: a read failed");
  CHECK(fleet.open_stages() == 0);
}

TEST_CASE("without a coordinator only a local stage runs") {
  ModelFleet fleet({kIdle, {.tasks = 3}});
  fleet.freeze(1);
  CHECK_CONTAINS(ended<Error>(fleet.run(2, {})).message, "the coordinator n1 did not answer");
  CHECK(fleet.run(2, {.local = true}).merged == fleet.all_tasks());
}

TEST_CASE("under random faults a stage ends, and an answer holds each task of its nodes exactly once") {
  constexpr std::uint32_t kSeeds = 1500;
  std::vector<std::string> policies{"local"};
  for (const std::string& name : policy_names()) {
    if (name != "local") policies.insert(policies.end(), {name + ":speculate=on", name + ":speculate=off"});
  }
  std::uint32_t answers = 0;
  std::uint64_t backups = 0;
  for (std::uint32_t seed = 0; seed < kSeeds; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto below = [&](std::uint32_t end) { return static_cast<std::uint32_t>(random() % end); };
    const std::uint32_t count = 2 + below(4);
    std::vector<ModelNode> nodes(count);
    for (ModelNode& node : nodes) {
      node = {below(2) * below(25), 10ms * (1 + below(30)), 1ms * below(40), 1.0 + below(50), 1 + below(2)};
    }
    ModelFleet fleet(nodes, seed);
    fleet.task_failure_odds = below(2) * 0.03;
    fleet.crowding_odds = below(2) * 0.2;
    const std::uint32_t owner = 1 + below(count);
    plant_faults(fleet, random, count, owner);

    StageOrder order{.brief = {.timeout_ms = 4000}, .policy = policies[seed % policies.size()]};
    order.partial = below(2) == 1;
    order.merge = static_cast<MergeShape>(below(4));
    fleet.partial_bytes = below(2) == 1 ? 1e3 : 1e6;
    const ModelOutcome outcome = fleet.run(owner, order);
    CHECK(fleet.open_stages() == 0);
    if (const auto* error = std::get_if<Error>(&outcome.ending)) {
      const bool explained = error->code == Errc::missing_node ? !order.partial : fleet.task_failure_odds > 0;
      CHECK_MESSAGE(explained, error->message);
      continue;
    }
    const auto report = ended<JobReport>(outcome);
    CHECK(outcome.merged == fleet.all_tasks(report.missing));
    CHECK((order.partial || report.missing.empty()));
    CHECK((order.policy.ends_with("=on") || report.backups == 0));
    backups += report.backups;
    ++answers;
  }
  CHECK(backups > kSeeds / 20);
  CHECK(answers > kSeeds * 3 / 4);
}

}  // namespace gridfold::test
