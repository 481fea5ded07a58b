// Hosts of one standing job in a model fleet, with crashes, rival hosts, wrong clocks and late rows.
// GRIDFOLD_SEEDS sets the number of runs.
#include "agent/standing/backlog.hpp"

#include <algorithm>
#include <cstdlib>
#include <random>

#include "tests/support/support.hpp"

namespace gridfold::standing {
namespace {

using namespace std::chrono_literals;
using Values = std::multiset<std::uint64_t>;  // Readings, and also the result that is made of them.

struct ModelNode {
  std::string name;
  bool up = true;
  std::map<PeriodNumber, std::vector<std::uint64_t>> readings;
  std::map<PeriodNumber, Values> results;
  std::map<PeriodNumber, std::pair<std::int64_t, Basis>> ledger;
  std::uint64_t reading_writes = 0;
  std::uint64_t ledger_writes = 0;
  std::optional<Backlog> backlog;
};

class ModelFleet {
 public:
  explicit ModelFleet(unsigned seed, int size = 4) : dice(seed) {
    for (int node = 0; node < size; ++node) nodes.push_back({std::string(1, static_cast<char>('a' + node))});
  }

  bool chance(unsigned percent) { return dice() % 100 < percent; }
  ModelNode& any_node() { return nodes[dice() % nodes.size()]; }

  void collect(ModelNode& node, PeriodNumber period, bool corrects = false) {
    std::vector<std::uint64_t>& held = node.readings[period];
    if (corrects && !held.empty()) held.pop_back();
    held.push_back(dice());
    ++node.reading_writes;
  }

  // As a reader gathers them: each serial of a node by its first and last period.
  [[nodiscard]] Claims claims() const {
    std::vector<Claim> all;
    for (const ModelNode& node : nodes) {
      std::map<std::int64_t, Claim> own;
      for (const auto& [period, row] : node.ledger) {
        own.try_emplace(row.first, Claim{node.name, row.first, period}).first->second.end = period + 1;
      }
      for (const auto& [serial, claim] : own) {
        if (node.up) all.push_back(claim);
      }
    }
    return Claims(all);
  }

  [[nodiscard]] const ModelNode& holder(const Claims& seen, PeriodNumber period) const {
    REQUIRE_MESSAGE(seen.at(period) != nullptr, "period ", period);
    return *std::ranges::find(nodes, seen.at(period)->node, &ModelNode::name);
  }

  [[nodiscard]] Values input_of(PeriodNumber period) const {
    Values values;
    for (const ModelNode& node : nodes) {
      const auto held = node.readings.find(period);
      if (node.up && held != node.readings.end()) values.insert(held->second.begin(), held->second.end());
    }
    return values;
  }

  // False where the host has nothing to do. `meddle` comes between the parts of its step, and may crash the host.
  bool work(ModelNode& host, const std::function<bool()>& meddle = [] { return false; }) {
    const Outlook seen = outlook(host);
    if (!host.backlog || host.backlog->is_outdated(seen)) host.backlog.emplace(host.name, ledger(seen), seen, 2s);
    Backlog backlog = *std::exchange(host.backlog, std::nullopt);
    const std::optional<Step> step = backlog.next(seen, now);
    if (step && (chance(failure_percent) || step->period.value_or(due) < failing_before)) {
      ++failures;
      backlog.fail(*step);
    } else if (step) {
      const Findings found = digests(*step);
      if (meddle()) return true;
      const Values result = step->period ? input_of(*step->period) : Values();
      ++(step->period ? runs : searches);
      const std::optional<std::int64_t> serial = backlog.judge(*step, found, static_cast<std::int64_t>(dice() % 50));
      if (serial) {
        host.results[*step->period] = result;
        if (meddle()) return true;
        host.ledger[*step->period] = {*serial, Backlog::basis_of(*step, found)};
        ++host.ledger_writes;
      }
      backlog.finish(*step, found, serial);
    }
    host.backlog = std::move(backlog);
    return step.has_value();
  }

  void settle(ModelNode& host) {
    for (int pass = 0; pass < 2; ++pass, now += 2s) {
      for (int steps = 0; work(host); ++steps) REQUIRE(steps < 5000);
    }
  }

  std::mt19937 dice;
  std::vector<ModelNode> nodes;
  PeriodNumber due = 0;
  std::int64_t watched_periods = kMaxWatchedPeriods;
  unsigned failure_percent = 0;
  PeriodNumber failing_before = 0;
  Instant now;
  int failures = 0;
  int runs = 0;
  int searches = 0;

 private:
  [[nodiscard]] Outlook outlook(const ModelNode& host) const {
    Outlook seen{.watched = due - watched_periods, .due = due};
    for (const ModelNode& node : nodes) {
      if (!node.up) seen.down.insert(node.name);
      seen.input_mark += node.reading_writes;
      if (&node != &host) seen.ledger_mark = seen.ledger_mark * 1'000'003 + (node.up ? node.ledger_writes : 0);
    }
    return seen;
  }

  [[nodiscard]] Ledger ledger(const Outlook& seen) const {
    Ledger read{.claims = claims(), .unread = seen.down};
    const auto load = [&](PeriodNumber first, PeriodNumber end) {
      for (const ModelNode& node : nodes) {
        for (const auto& [period, row] : node.ledger) {
          const bool counts = node.up && read.claims.at(period)->node == node.name;
          if (counts && ((period >= first && period < end) || !row.second.missing.empty()))
            read.bases[period] = row.second;
        }
      }
    };
    load(seen.watched, INT64_MAX);
    std::apply(load, read.uncompared(seen));
    return read;
  }

  [[nodiscard]] Findings digests(const Step& step) const {
    REQUIRE(step.edges.size() <= kMaxEdges);
    Findings found;
    for (std::size_t span = 0; span + 1 < step.edges.size(); ++span) {
      Digest& digest = found.digests.emplace_back();
      for (PeriodNumber period = step.edges[span]; period < step.edges[span + 1]; ++period) {
        for (const std::uint64_t value : input_of(period)) digest += {1, value};
      }
    }
    for (const ModelNode& node : nodes) {
      if (!node.up) found.missing.insert(node.name);
    }
    return found;
  }
};

void check_all_results(const ModelFleet& fleet) {
  const Claims claims = fleet.claims();
  for (PeriodNumber period = 0; period < fleet.due; ++period) {
    const ModelNode& holder = fleet.holder(claims, period);
    REQUIRE_MESSAGE(holder.results.at(period) == fleet.input_of(period), "period ", period);
    REQUIRE_MESSAGE(holder.ledger.at(period).second.missing.empty(), "period ", period);
  }
}

// Whatever a reader is sent to is there.
bool claims_are_backed(const ModelFleet& fleet) {
  const Claims claims = fleet.claims();
  return std::ranges::all_of(claims.winners(), [&](const auto& winner) {
    const auto& results = fleet.holder(claims, winner.first).results;
    return std::distance(results.lower_bound(winner.first), results.lower_bound(winner.second.end)) ==
           winner.second.end - winner.first;
  });
}

void run_with_faults(unsigned seed) {
  ModelFleet fleet(seed);
  fleet.failure_percent = 5;
  ModelNode* host = &fleet.any_node();
  const auto late_row = [&] {
    const auto age = static_cast<PeriodNumber>(fleet.dice() % (fleet.chance(70) ? 3 : 40));
    fleet.collect(fleet.any_node(), std::max<PeriodNumber>(fleet.due - age, 0), fleet.chance(30));
  };
  const auto meddle = [&] {
    if (fleet.chance(10)) late_row();
    if (ModelNode& rival = fleet.any_node(); &rival != host && rival.up && fleet.chance(5)) fleet.work(rival);
    return fleet.chance(3);
  };
  for (int tick = 0; tick < 150; ++tick, fleet.now += 300ms) {
    if (fleet.chance(30)) ++fleet.due;
    if (fleet.chance(1)) fleet.due = std::max<PeriodNumber>(fleet.due + (fleet.chance(50) ? 20 : -10), 0);
    if (fleet.chance(50)) late_row();
    if (ModelNode& node = fleet.any_node(); fleet.chance(node.up ? 4 : 30)) node.up = !node.up;
    if (!host->up || fleet.chance(5)) host = &fleet.any_node();
    if (host->up) fleet.work(*host, meddle);
    if (host->up) fleet.work(*host, meddle);
    REQUIRE(claims_are_backed(fleet));
  }
  fleet.failure_percent = 0;
  fleet.now += 1h;
  for (ModelNode& node : fleet.nodes) node.up = true;
  fleet.settle(*host);
  check_all_results(fleet);
}

TEST_CASE("after any faults, each period has one result, which is that of all its readings") {
  const char* seeds = std::getenv("GRIDFOLD_SEEDS");
  for (unsigned seed = 1; seed <= (seeds != nullptr ? std::stoul(seeds) : 100); ++seed) {
    INFO("seed ", seed);
    run_with_faults(seed);
  }
}

struct SettledFleet : ModelFleet {
  SettledFleet() : ModelFleet(1) {
    watched_periods = 200;
    for (; due < 300; ++due) collect(nodes[1], due);
    settle(nodes[0]);
    REQUIRE(runs == 300);
    runs = searches = 0;
  }
};

TEST_CASE_FIXTURE(SettledFleet,
                  "without late rows a period is one job, with one claim for all; a late row redoes one") {
  for (int period = 0; period < 5; ++period) {
    collect(nodes[1], due++);
    settle(nodes[0]);
  }
  CHECK(runs == 5);
  CHECK(searches == 0);
  CHECK(claims().winners().size() <= 2);

  collect(nodes[2], 150);
  settle(nodes[0]);
  CHECK(runs == 6);
  CHECK(searches <= 3);
  check_all_results(*this);
}

TEST_CASE_FIXTURE(SettledFleet, "retention erases no result, and is looked into only once") {
  nodes[1].readings.erase(120);
  ++nodes[1].reading_writes;
  settle(nodes[0]);
  CHECK(nodes[0].results.at(120).size() == 1);
  CHECK(runs == 0);
  runs = searches = 0;
  ++due;
  settle(nodes[0]);
  CHECK(runs + searches == 1);
}

TEST_CASE_FIXTURE(SettledFleet, "a period that lacked a node is marked, and redone however late the node returns") {
  collect(nodes[3], due);
  nodes[3].up = false;
  for (int period = 0; period < 210; ++period) {
    ++due;
    work(nodes[0]);
  }
  CHECK(nodes[0].ledger.at(300).second.missing == NodeNames{"d"});
  nodes[3].up = true;
  settle(nodes[0]);
  check_all_results(*this);
}

TEST_CASE_FIXTURE(SettledFleet, "late rows that an absence hides count, though their period has left the watch") {
  for (int reading = 0; reading < 2; ++reading) collect(nodes[3], 250);
  settle(nodes[0]);
  nodes[3].up = false;
  collect(nodes[2], 250);
  for (int period = 0; period < 210; ++period) {
    ++due;
    work(nodes[0]);
  }
  REQUIRE(nodes[0].results.at(250).size() == 3);
  nodes[3].up = true;
  settle(nodes[0]);
  check_all_results(*this);
}

TEST_CASE("a result with a copy's readings does not give way to one without, once their node is retired") {
  const Outlook outlook{.due = 1};
  Backlog backlog("a", {Claims()}, outlook, 2s);
  const Step step = backlog.next(outlook, {}).value_or(Step());
  backlog.finish(step, {.digests = {{5, 1}}, .missing = {"b"}, .stood_in = 3}, 1);
  CHECK_FALSE(backlog.judge(step, {.digests = {{5, 1}}}, 0).has_value());
  CHECK(backlog.judge(step, {.digests = {{8, 2}}}, 0).has_value());
}

TEST_CASE("where some node is always away, a period costs a few runs however long the history") {
  ModelFleet fleet(1, 20);
  fleet.watched_periods = 16;
  for (std::size_t turn = 0; fleet.due < 100; ++turn) {
    for (ModelNode& node : fleet.nodes) {
      node.up = &node != &fleet.nodes[1 + turn % 19];
      fleet.collect(node, fleet.due);
    }
    ++fleet.due;
    fleet.settle(fleet.nodes[0]);
  }
  CHECK(fleet.runs <= 7 * 100);
  for (ModelNode& node : fleet.nodes) node.up = true;
  fleet.settle(fleet.nodes[0]);
  check_all_results(fleet);
}

TEST_CASE("periods that keep failing are tried ever less often, hold up no other, and are all caught up at last") {
  ModelFleet fleet(1);
  fleet.due = 1040;
  fleet.watched_periods = 4;
  fleet.failing_before = 1030;
  fleet.settle(fleet.nodes[0]);
  CHECK(fleet.runs == 10);
  fleet.failures = 0;
  for (int minute = 0; minute < 120; ++minute, fleet.now += 1min) fleet.work(fleet.nodes[0]);
  CHECK(fleet.failures < 15);
  fleet.failing_before = 0;
  ++fleet.due;
  fleet.settle(fleet.nodes[0]);
  check_all_results(fleet);
}

TEST_CASE("old periods wait for a node that may have their results, and no longer") {
  ModelFleet fleet(1);
  fleet.due = 30;
  fleet.watched_periods = 10;
  fleet.nodes[3].up = false;
  fleet.settle(fleet.nodes[0]);
  CHECK(fleet.runs == 10);
  fleet.nodes[3].up = true;
  fleet.settle(fleet.nodes[0]);
  check_all_results(fleet);
}

}  // namespace
}  // namespace gridfold::standing
