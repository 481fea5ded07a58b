#include "tools/cli/status_scenario.hpp"

#include "tests/support/support.hpp"
#include "tools/lab/scenario_file.hpp"

namespace gridfold::cli {
namespace {

using namespace std::chrono_literals;

TEST_CASE("a fleet's status becomes a scenario with the same speeds, data and paths") {
  const Vitals busy{.slots = 2, .calibrated = {10e6}, .speeds = {{"sql", {4e6}}}, .holdings = {{"t", 1, 40'000'000}}};
  const Vitals fresh{.calibrated = {5e6}};
  const FleetStatus status{.self = "b",
                           .coordinator = "c",
                           .nodes = {{.name = "a", .up = true, .vitals = busy},
                                     {.name = "gone", .vitals = busy},
                                     {.name = "b", .up = true, .vitals = fresh},
                                     {.name = "c", .up = true, .vitals = fresh}},
                           .links = {{"a", "b", 30ms, {{1e6}}},
                                     {"a", "c", 50ms, {{0.1e6}}},
                                     {"b", "c", 60ms, {{5e6}}},
                                     {"a", "gone", 1ms, {{9e6}}}}};
  const std::string text = test::must(status_scenario(status));
  CHECK_CONTAINS(text, "not heard from: \"gone\"");
  const test::Scratch scratch;
  const lab::Scenario fleet = test::must(lab::read_scenario(scratch.write("fleet.toml", text), {lab::Use::sim}));
  REQUIRE(fleet.nodes.size() == 3);
  CHECK(fleet.owner == 1);
  CHECK(fleet.coordinator == 2);
  CHECK((fleet.nodes[0].work == lab::NodeWork{.speed_mb_s = 2, .tasks = 40}));
  CHECK((fleet.nodes[1].work == lab::NodeWork{.speed_mb_s = 2}));
  CHECK(fleet.path(0, 1).rate.value == 1e6);
  CHECK(fleet.path(0, 2).rate.value == 0.1e6);
  CHECK(fleet.path(1, 2).rate.value == 5e6);
  CHECK(to_seconds(fleet.path(1, 2).round_trip) * 1000 == doctest::Approx(60).epsilon(0.01));
  CHECK(fleet.links.size() == 1);

  CHECK(test::must_fail(status_scenario({})).code == Errc::missing_node);
}

}  // namespace
}  // namespace gridfold::cli
