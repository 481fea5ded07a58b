// The election and jobs together, under random faults. GRIDFOLD_SEEDS sets how many seeds run, and GRIDFOLD_FIRST_SEED
// where they start.
#include <array>

#include "tests/agent/jobs/model_fleet.hpp"
#include "tests/support/setting.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

constexpr int kFaultsPerSeed = 40;
constexpr std::size_t kMostNodes = 7;
constexpr Duration kEndlessWait = 1000h;
constexpr Duration kHealingTime = 5min;  // Some timeouts and a few runs of the slowest job.

std::vector<ModelNode> random_nodes(std::uint32_t seed) {
  std::mt19937 random(seed);
  const auto below = [&](std::uint32_t end) { return static_cast<std::uint32_t>(random() % end); };
  std::vector<ModelNode> nodes(kMostNodes);
  for (ModelNode& node : nodes) {
    node = {below(3) + below(2) * below(12), 20ms * (1 + below(30)), 1ms * below(40), 1.0 + below(50), 1 + below(2)};
  }
  return nodes;
}

struct Tally {
  std::uint64_t jobs = 0;
  std::uint64_t whole = 0;
  std::uint64_t partial = 0;
  std::uint64_t of_rounds = 0;
  std::uint64_t retried = 0;
  std::uint64_t backups = 0;
  std::uint64_t terms = 0;
};

class Ordeal {
 public:
  Ordeal(std::uint32_t seed, Tally& tally) : fleet_(random_nodes(seed), seed, 1 + seed % 5), tally_(tally) {}

  void run() {
    cluster_.weather = {.jitter = std::array{5ms, 100ms, 600ms}[draw(3)],
                        .lost_percent = draw(20),
                        .repeated_percent = draw(20),
                        .torn_store_percent = draw(10)};
    fleet_.task_failure_odds = draw(4) == 0 ? 0.03 : 0;
    fleet_.crowding_odds = draw(2) * 0.2;
    for (int fault = 0; fault < kFaultsPerSeed; ++fault) {
      keep_a_job_going();
      if (draw(3) == 0) cluster_.join();
      if (draw(2) == 0) cluster_.define_table();
      cluster_.run(cluster_.weather.jitter * draw(4) + 1ms * draw(2) * draw(500));  // Faults strike things in flight.
      cause_fault();
      cluster_.run(1ms * draw(2500));
    }
    heal();
    check_recovery();
    cluster_.check_nothing_committed_was_lost();
    tally_.terms += cluster_.terms_led();
  }

 private:
  std::uint32_t draw(std::size_t below) { return cluster_.draw(below); }
  NodeId any_node() { return sim::id_of(draw(cluster_.nodes().size())); }

  void cause_fault() {
    const NodeId victim = draw(2) == 0 ? any_node() : cluster_.some_leader().value_or(any_node());
    const std::array<std::function<void()>, 15> faults{
        [&] { cluster_.crash(victim); },
        [&] { fleet_.restart(raw(victim)); },
        [&] { fleet_.restart(raw(any_node())); },
        [&] { cluster_.freeze(victim, 1ms * draw(4000)); },
        [&] { cluster_.isolate(victim); },
        [&] { partition(); },
        [&] { fleet_.links.break_session(victim, any_node()); },
        [&] { fleet_.step_clock(victim, draw(4) == 0 ? 10min : 1ms * draw(5000)); },
        [&] { cluster_.dismiss(victim); },
        [&] { cluster_.hand_over(any_node()); },
        [&] { cluster_.weather.cuts.clear(); },
        [&] { cluster_.weather.cuts.clear(); },
        [&] { restart_all(); },
        [&] { restart_all(); },
        [&] { restart_all(), cluster_.weather.cuts.clear(); }};
    faults.at(draw(faults.size()))();
  }

  void partition() {
    const std::uint32_t sides = draw(1U << (kMostNodes + 1));
    const bool one_way = draw(3) == 0;
    cluster_.weather.cuts.clear();
    for (const NodeId inside : cluster_.nodes()) {
      for (const NodeId outside : cluster_.nodes()) {
        if ((sides >> raw(inside) & 1U) == 0 || (sides >> raw(outside) & 1U) == 1) continue;
        cluster_.weather.cuts.insert({inside, outside});
        if (!one_way) cluster_.weather.cuts.insert({outside, inside});
      }
    }
  }

  void restart_all() {
    for (const NodeId node : cluster_.nodes()) cluster_.restart(node);
  }

  [[nodiscard]] bool is_job_over() const { return !order_ || fleet_.has_ended() || fleet_.owner_has_crashed(); }

  void keep_a_job_going() {
    if (!is_job_over()) return;
    check_job();
    if (draw(2) == 0) return;
    static const std::vector<std::string> kPolicies = policy_names();
    std::string policy = kPolicies[draw(kPolicies.size())];
    if (policy != "local") policy += draw(2) == 0 ? ":speculate=on" : ":speculate=off";
    fleet_.partial_bytes = draw(2) == 0 ? 1e3 : 6e5;
    submit({.brief = {.timeout_ms = 2000 + 3000 * draw(3)},
            .policy = policy,
            .merge = static_cast<MergeShape>(draw(4)),
            .partial = draw(2) == 0,
            .wait = std::array<Duration, 4>{0s, 0s, 4s, kEndlessWait}[draw(4)],
            .hold_bytes = draw(4) == 0 ? draw(200) : kMegabyte},
           draw(3) == 0 ? 2 + draw(4) : 1);
  }

  void submit(StageOrder order, std::uint32_t rounds = 1) {
    members_ = cluster_.nodes();
    order_ = std::move(order);
    fleet_.submit(any_node(), *order_, rounds);
  }

  void check_job() {
    const std::optional<StageOrder> order = std::exchange(order_, std::nullopt);
    if (!order || !fleet_.has_ended()) return;
    ++tally_.jobs;
    const ModelOutcome outcome = fleet_.outcome();
    const bool may_miss = order->wait != kEndlessWait;
    if (const auto* error = std::get_if<Error>(&outcome.ending)) {
      const bool by_chance = error->message.ends_with("a read failed") || error->message == changed_too_often().message;
      const bool explained = error->code == Errc::missing_node ? may_miss : by_chance;
      if (!explained) FAIL("a job failed: ", error->message);
      return;
    }
    const auto& report = std::get<JobReport>(outcome.ending);
    if (!fleet_.is_one_snapshot_each(outcome.merged, report.versions)) FAIL("a task did not count exactly once");
    if (!report.missing.empty() && !(order->partial && may_miss)) FAIL("a strict answer lacks a node");
    const auto is_in = [&](NodeId member) { return report.versions.contains(member); };
    if (report.missing.empty() && !std::ranges::all_of(members_, is_in)) FAIL("an incomplete answer does not say so");
    ++(report.missing.empty() ? tally_.whole : tally_.partial);
    tally_.of_rounds += report.rounds > 1 ? 1 : 0;
    tally_.retried += report.retries > 0 ? 1 : 0;
    tally_.backups += report.backups;
  }

  void heal() {
    cluster_.weather = {};
    fleet_.task_failure_odds = 0;
    restart_all();
    cluster_.run(5s);
    await("a job to end", [this] { return is_job_over(); });
    check_job();
    await("a leader", [this] { return cluster_.agreed_leader() != NodeId{}; });
  }

  void check_recovery() {
    const auto tables = [this] { return cluster_.at(NodeId{1}).record().tables.size(); };
    const std::size_t before = tables();
    cluster_.define_table();
    await("a change of the record", [&] { return tables() > before; });

    submit({.wait = kEndlessWait});
    await("the last job to end", [this] { return is_job_over(); });
    if (fleet_.outcome().merged != fleet_.all_tasks()) FAIL("the healed fleet gave a wrong answer");
    await("every stage to be let go", [this] { return fleet_.open_stages() == 0; });
  }

  void await(const std::string& what, const std::function<bool()>& done) {
    INFO("waiting for ", what);
    cluster_.run_until(done, kHealingTime);
  }

  ModelFleet fleet_;
  election::Simulation& cluster_ = fleet_.cluster;
  Tally& tally_;
  std::optional<StageOrder> order_;  // Of the job that is yet to be checked.
  std::vector<NodeId> members_;      // When it was submitted.
};

TEST_CASE(
    "under random faults a term has one leader, nothing committed is lost, each task counts once, and all heals") {
  const std::uint32_t first = setting("GRIDFOLD_FIRST_SEED", 0);
  const std::uint32_t seeds = setting("GRIDFOLD_SEEDS", 200);
  Tally tally;
  for (std::uint32_t seed = first; seed < first + seeds; ++seed) {
    INFO("GRIDFOLD_FIRST_SEED=", seed);
    Ordeal(seed, tally).run();
  }
  MESSAGE(fmt::format(
      "{} seeds: {} terms, {} jobs, {} whole answers, {} partial ones, {} of several rounds, {} with retries, {} "
      "backups",
      seeds, tally.terms, tally.jobs, tally.whole, tally.partial, tally.of_rounds, tally.retried, tally.backups));
  if (seeds >= 100)
    CHECK(std::min({tally.whole, tally.partial, tally.of_rounds, tally.retried, tally.backups}) > seeds / 10);
}

}  // namespace
}  // namespace gridfold::test
