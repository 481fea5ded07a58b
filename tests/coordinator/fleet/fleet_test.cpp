#include "coordinator/fleet/fleet.hpp"

#include <cmath>

#include "schema/fleet_generated.h"
#include "schema/wire.hpp"
#include "tests/support/support.hpp"

namespace gridfold {
namespace {

using namespace std::chrono_literals;

constexpr NodeId kA{1};
constexpr NodeId kB{2};
constexpr Instant kStart{1h};

Heartbeat over_the_wire(const Heartbeat& heartbeat) {
  return from_wire(test::must(unpack<wire::HeartbeatT>(pack(to_wire(heartbeat)), "a heartbeat")));
}

Fleet fleet_of_two() {
  Fleet fleet;
  for (const NodeId node : {kA, kB}) fleet.add_member(node, kStart);
  return fleet;
}

TEST_CASE("two nodes that cannot be dialled have the link that their relay gives them") {
  constexpr NodeId kRelay{3};
  Fleet fleet = fleet_of_two();
  fleet.add_member(kRelay, kStart);
  fleet.set_relay(kRelay);
  fleet.take(kA, {.links = {{kB, 5ms, BytesPerSecond{9e6}}, {kRelay, 30ms, BytesPerSecond{4e6}}}});
  fleet.take(kRelay, {.links = {{kB, 50ms, BytesPerSecond{1e6}}}});
  fleet.set_dialable(kA, false);
  CHECK(fleet.link(kA, kB).rate.value == 9e6);
  fleet.set_dialable(kB, false);
  CHECK(fleet.link(kA, kB).rate.value == 1e6);
  CHECK(fleet.link(kA, kB).round_trip == 80ms);
}

TEST_CASE("a node that has exhausted its allowance is left out of jobs, though it is heard") {
  Fleet fleet = fleet_of_two();
  for (const bool exhausted : {true, false}) {
    fleet.take(kA, over_the_wire({.vitals = Vitals{.allowance = Allowance{.exhausted = exhausted}}}));
    CHECK(fleet.judge(kA, kStart, 1s, kStart));
    CHECK(fleet.is_up(kA) != exhausted);
  }
}

TEST_CASE("a heartbeat carries only what has changed") {
  Vitals vitals{"north", 2, {5e6}, {{"sql", {7e6}}}, {{"readings", 10, 200}}};
  HeartbeatWriter writer;
  const auto next = [&](Duration round_trip, double rate) {
    return writer.next(vitals, {{kB, round_trip, BytesPerSecond{rate}}});
  };
  const Heartbeat first = over_the_wire(next(50ms, 1e6).value_or(Heartbeat{}));
  CHECK(first.first);
  CHECK(first.vitals == vitals);
  CHECK(first.links.size() == 1);

  CHECK_FALSE(next(51ms, 1.02e6));
  const Heartbeat drifted = next(51ms, 1.04e6).value_or(Heartbeat{});
  CHECK(drifted.links.size() == 1);
  CHECK_FALSE(drifted.vitals);
  CHECK_FALSE(drifted.first);

  ++vitals.holdings[0].rows;
  const Heartbeat grown = next(51ms, 1.04e6).value_or(Heartbeat{});
  CHECK(grown.vitals == vitals);
  CHECK(grown.links.empty());
}

TEST_CASE("absurd figures from a peer do not reach the scheduler") {
  Fleet fleet = fleet_of_two();
  fleet.take(kA, over_the_wire({.vitals = Vitals{.slots = 0, .calibrated = {NAN}, .speeds = {{"sql", {-1}}}},
                                .links = {{kB, -5s, BytesPerSecond{NAN}}, {NodeId{9}, 1s}}}));
  CHECK(*fleet.vitals(kA) == Vitals{});
  CHECK(fleet.link(kA, kB).round_trip == 0s);
  CHECK(fleet.link(kA, kB).rate == kGuessedLink.rate);
  CHECK(fleet.links().measured_by(kA).size() == 1);
}

TEST_CASE("a member is presumed up, is down after its silence limit, and is up again when heard") {
  Fleet fleet = fleet_of_two();
  for (Duration silence = 0s; silence < 3s; silence += 500ms) CHECK_FALSE(fleet.judge(kA, {}, 3s, kStart + silence));
  CHECK(fleet.is_up(kA));
  CHECK(fleet.judge(kA, {}, 3s, kStart + 3s));
  CHECK_FALSE(fleet.is_up(kA));
  CHECK(fleet.judge(kA, kStart + 3s, 3s, kStart + 4s));
  CHECK(fleet.is_up(kA));
}

TEST_CASE("a coordinator that was held up does not blame its members at once") {
  Fleet fleet = fleet_of_two();
  CHECK_FALSE(fleet.judge(kA, kStart, 3s, kStart + 10s));
  CHECK(fleet.judge(kA, kStart, 3s, kStart + 20s));
}

TEST_CASE("a restarted node's first heartbeat replaces its links") {
  Fleet fleet = fleet_of_two();
  fleet.take(kA, {.links = {{kB, 7ms, BytesPerSecond{5e6}}}});
  CHECK(fleet.link(kA, kB).rate.value == 5e6);
  CHECK(fleet.link(kB, kA).round_trip == 7ms);
  fleet.take(kA, {.first = true});
  CHECK(fleet.link(kA, kB).rate == kGuessedLink.rate);
  CHECK(fleet.link(kA, kB).round_trip == kGuessedLink.round_trip);
}

}  // namespace
}  // namespace gridfold
