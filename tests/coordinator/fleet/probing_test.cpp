#include "coordinator/fleet/probing.hpp"

#include <random>

#include <set>

#include "tests/support/support.hpp"

namespace gridfold {
namespace {

using namespace std::chrono_literals;

// A fleet on a true star, in which a probe takes a second.
struct Star {
  struct Spoke {
    Duration delay;
    double up;
    double down;
  };

  explicit Star(std::uint32_t size) {
    std::mt19937 random(size);
    for (std::uint32_t id = 1; id <= size; ++id) {
      spokes[NodeId{id}] = {1ms * (1 + random() % 100), 1e5 * static_cast<double>(1 + random() % 20), 2.5e6};
      fleet.add_member(NodeId{id}, now);
      fleet.take(NodeId{id}, {.first = true, .vitals = Vitals{}});
      turns.add_member(NodeId{id});
    }
  }

  [[nodiscard]] LinkEstimate truth(NodeId from, NodeId to) const {
    return {spokes.at(from).delay + spokes.at(to).delay, {std::min(spokes.at(from).up, spokes.at(to).down)}};
  }

  // The number of probes made.
  std::size_t round(bool succeed = true) {
    const std::vector<ProbeTurn> started = turns.start(fleet, now);
    CHECK(turns.start(fleet, now).empty());
    std::set<NodeId> senders;
    std::set<NodeId> receivers;
    now += 1s;
    for (const ProbeTurn turn : started) {
      CHECK(senders.insert(turn.from).second);
      CHECK(receivers.insert(turn.to).second);
      const LinkEstimate link = truth(turn.from, turn.to);
      if (succeed) fleet.take(turn.from, {.links = {{turn.to, link.round_trip, link.rate}}});
      turns.end(turn);
    }
    return started.size();
  }

  int rounds_until_quiet() {
    int rounds = 0;
    while (round() > 0) ++rounds;
    return rounds;
  }

  Instant now{1h};
  std::map<NodeId, Spoke> spokes;
  Fleet fleet;
  ProbeTurns turns;
};

TEST_CASE("a small fleet measures every pair both ways in few rounds, then rests for a day") {
  for (std::uint32_t size = 2; size <= 8; ++size) {
    Star star(size);
    CHECK(star.rounds_until_quiet() <= static_cast<int>(size) + 2);
    for (const auto& entry : star.spokes) CHECK(star.fleet.links().measured_by(entry.first).size() == size - 1);
    star.now += 23h;
    CHECK(star.round() == 0);
    star.now += 1h;
    CHECK(star.round() > 0);
  }
}

TEST_CASE("a large fleet measures a few links a node, and estimates the rest") {
  Star star(60);
  CHECK(star.rounds_until_quiet() <= 16);
  double shares = 0;
  for (const auto& from : star.spokes) {
    CHECK(star.fleet.links().measured_by(from.first).size() <= 11);
    for (const auto& to : star.spokes) {
      if (from.first == to.first) continue;
      const LinkEstimate estimate = star.fleet.link(from.first, to.first);
      const LinkEstimate truth = star.truth(from.first, to.first);
      CHECK(estimate.rate <= truth.rate);
      shares += estimate.rate.value / truth.rate.value;
      CHECK(std::chrono::abs(estimate.round_trip - truth.round_trip) < truth.round_trip / 100);
    }
  }
  CHECK(shares / (60 * 59) > 0.9);  // A downlink that no partner could fill is underrated.
}

TEST_CASE("a new coordinator probes nothing that is known, and a restarted node is measured again") {
  Star star(4);
  star.rounds_until_quiet();
  star.turns = {};
  for (const auto& entry : star.spokes) star.turns.add_member(entry.first);
  CHECK(star.round() == 0);
  star.fleet.take(NodeId{2}, {.first = true});
  CHECK(star.rounds_until_quiet() == 3);
}

TEST_CASE("probes that measure nothing are tried ever more rarely") {
  Star star(2);
  std::size_t probes = 0;
  for (int second = 0; second < 1000; ++second) probes += star.round(/*succeed=*/false);
  CHECK(probes == 2 * 9);  // After 0, 2, 6, 14 ... 510 s.
}

TEST_CASE("a turn whose end is never reported is given up") {
  Star star(2);
  CHECK(star.turns.start(star.fleet, star.now).size() == 2);
  CHECK(star.turns.start(star.fleet, star.now + 29s).empty());
  CHECK(star.turns.start(star.fleet, star.now + 30s).size() == 2);
}

TEST_CASE("a node spends no more than its budget, however often it is asked") {
  ProbeBudget budget;
  std::uint64_t spent = 0;
  for (Instant now{}; now <= Instant(240h); now += 10min) {
    while (budget.allows_probe(now)) {
      budget.spend(kMaxProbeBytes, now);
      spent += kMaxProbeBytes;
    }
  }
  CHECK(spent == kProbeBytesAtStart + 10 * kProbeBytesPerDay);
}

}  // namespace
}  // namespace gridfold
