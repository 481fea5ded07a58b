// How a cluster behaves over time, which is made up here and so exact.
#include "tests/coordinator/election/simulation.hpp"
#include "tests/support/support.hpp"

namespace gridfold::election {
namespace {

using namespace std::chrono_literals;

constexpr NodeId kFounder{1};

Duration settle(Simulation& sim, Duration limit) {
  return sim.run_until([&] { return sim.agreed_leader() != NodeId{}; }, limit);
}

TEST_CASE("voters number one, then three, then five") {
  Simulation sim(1);
  for (const std::size_t voters : {1U, 3U, 3U, 5U, 5U, 5U}) {
    sim.grow_to(sim.nodes().size() + 1);
    CHECK(sim.at(kFounder).record().voters.size() == voters);
  }
}

TEST_CASE("a member that is down is not promoted") {
  Simulation sim(1);
  sim.grow_to(2);
  sim.crash(NodeId{2});
  sim.grow_to(3);
  CHECK(sim.at(kFounder).record().voters.size() == 1);
  sim.grow_to(4);
  CHECK(sim.at(kFounder).record().voters == std::set{kFounder, NodeId{3}, NodeId{4}});
}

TEST_CASE("a dismissed voter is chosen again in time, within the same term") {
  Simulation sim(1);
  sim.grow_to(3);
  sim.dismiss(NodeId{2});
  sim.run(kDismissal - 1min);
  CHECK(sim.at(kFounder).record().voters == std::set{kFounder});
  sim.run(2min);
  CHECK(sim.at(kFounder).record().voters.size() == 3);
  CHECK(sim.terms_led() == 1);
}

TEST_CASE("a killed leader is replaced within 3 s, and its return changes nothing") {
  constexpr std::uint32_t kSeeds = 40;
  Duration total{};
  for (std::uint32_t seed = 0; seed < kSeeds; ++seed) {
    INFO("seed ", seed);
    Simulation sim(seed);
    sim.weather.jitter = 20ms;
    sim.grow_to(3 + seed % 4);
    sim.run(1ms * sim.draw(300));
    sim.crash(kFounder);
    total += settle(sim, 3s);
    sim.restart(kFounder);
    sim.run(5s);
    CHECK(sim.agreed_leader() != NodeId{});
    CHECK(sim.terms_led() == 2);
  }
  CHECK(total / kSeeds < 1500ms);
}

TEST_CASE("a leader that is cut off stands down, and follows when it is back") {
  Simulation sim(1);
  sim.grow_to(3);
  sim.isolate(kFounder);
  sim.run(3s);
  CHECK_FALSE(sim.at(kFounder).leader());
  sim.run(20s);
  sim.weather.cuts.clear();
  settle(sim, 3s);
  CHECK(sim.terms_led() == 2);
}

TEST_CASE("nothing short of a lost leader causes an election") {
  Simulation sim(1);
  sim.grow_to(5);
  SUBCASE("a voter that cannot hear the leader") { sim.weather.cuts = {{kFounder, NodeId{2}}}; }
  SUBCASE("a leader held up for most of a second") { sim.freeze(kFounder, 850ms); }
  SUBCASE("a whole machine held up") {
    for (const NodeId node : sim.nodes()) sim.freeze(node, 10s);
  }
  SUBCASE("queues that grow to seconds") {
    for (; sim.weather.delay < 2s; sim.weather.delay += 200ms) sim.run(500ms);
    sim.weather.jitter = 2s;
  }
  sim.run(120s);
  CHECK(sim.at(kFounder).leads());
  CHECK(raw(sim.at(kFounder).vote().term) == 1);
}

TEST_CASE("voters that start cold on round trips of 4 s elect a leader and keep it") {
  Simulation sim(1);
  sim.grow_to(3);
  sim.weather.delay = 2s;
  for (const NodeId node : sim.nodes()) {
    sim.crash(node);
    sim.restart(node);
  }
  settle(sim, 90s);
  sim.run(300s);
  CHECK(sim.terms_led() == 2);
}

TEST_CASE("a member whose record names neither the leader nor a live voter finds them through another member") {
  Simulation sim(1);
  const NodeId witness{2};
  const NodeId absent{3};
  for (const NodeId away : {witness, absent}) {
    sim.grow_to(raw(away));
    sim.crash(away);
  }
  sim.grow_to(7);
  sim.restart(witness);
  settle(sim, 5s);
  sim.crash(kFounder);
  settle(sim, 5s);
  sim.restart(absent);
  REQUIRE(sim.at(absent).record().voters == std::set{kFounder});
  REQUIRE(sim.at(absent).record().members.size() == 3);
  settle(sim, 5s);
  CHECK(sim.at(absent).record().members.size() == 7);
}

TEST_CASE("a join costs each member one entry, and an idle cluster sends none") {
  constexpr std::size_t kMembers = 40;
  Simulation sim(1);
  std::size_t entries = 0;
  sim.on_send = [&](const Envelope& envelope) {
    if (const auto* update = std::get_if<Update>(&envelope.message.body)) {
      for (const Change& change : update->changes) entries += change.put.members.size();
    }
  };
  sim.grow_to(kMembers);
  CHECK(entries <= kMembers * kMembers / 2);
  entries = 0;
  sim.run(5s);
  CHECK(entries == 0);
}

}  // namespace
}  // namespace gridfold::election
