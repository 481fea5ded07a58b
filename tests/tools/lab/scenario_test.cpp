#include "tests/support/support.hpp"
#include "tools/lab/scenario_file.hpp"
#include "tools/lab/scenario_text.hpp"

namespace gridfold::lab {
namespace {

using namespace std::chrono_literals;

Result<Scenario> read(std::string_view text) {
  const test::Scratch scratch;
  return read_scenario(scratch.write("fleet.toml", text));
}

TEST_CASE("a scenario gives each pair's path, and survives being written") {
  const Scenario scenario = test::must(read(R"(
    task_mb = 8
    [[node]]
    name = "hub"
    up_mb_s = 0.6
    down_mb_s = 2.5
    rtt_ms = 60
    speed_mb_s = 1.2
    tasks = 40
    cpu_share = 0.1
    dial_out_only = true
    site = "north"
    [[node]]
    rtt_ms = 15
    threads = 2
    command = ["qemu-arm", "/opt/a \"b\"/gridfold"]
    [[node]]
    [[link]]
    between = ["n3", "hub"]
    rtt_ms = 500
    mb_s = 1
  )"));
  CHECK((scenario.names() == std::vector<std::string>{"hub", "n2", "n3"}));
  CHECK(scenario.nodes[0].threads == 1);
  CHECK((scenario.nodes[1].command == std::vector<std::string>{"qemu-arm", "/opt/a \"b\"/gridfold"}));
  CHECK(scenario.path(0, 1).round_trip == 75ms);
  CHECK(scenario.path(0, 1).rate.value == 600'000);
  CHECK(scenario.path(1, 0).rate.value == 2'500'000);
  CHECK(scenario.path(0, 2).round_trip == 500ms);
  CHECK(scenario.path(2, 0).rate.value == 1'000'000);
  CHECK(scenario.path(1, 2).rate == kUnlimited);
  CHECK(test::must(read(to_toml(scenario))) == scenario);
}

TEST_CASE("a bad scenario names the line and the key") {
  const std::pair<const char*, const char*> kCases[] = {
      {"", ":1: node is missing"},
      {"[[node]]\nup_mbs = 1", ":2: unknown key up_mbs; did you mean up_mb_s?"},
      {"[[node]]\nup_mb_s = 0", ":2: up_mb_s must be a number"},
      {"[[node]]\nrtt_ms = nan", ":2: rtt_ms must be a number"},
      {"[[node]]\nname = \"..\"", ":2: name must not start with '.'"},
      {"[[node]]\nname = \"a/b\"", ":2: name must be"},
      {"[[node]]\nsite = \"a b\"", ":2: site must be"},
      {"[[node]]\n[[node]]\nname = \"n1\"", ":3: name is n1 for an earlier node too"},
      {"[[node]]\n[[link]]\nrtt_ms = 1", ":2: between must name two different nodes"},
      {"[[node]]\n[[link]]\nbetween = [\"n1\", \"n7\"]", ":3: between has no node n7"},
      {"[[node]]\n[[node]]\n[[link]]\nbetween = [\"n1\", \"n2\"]\n[[link]]\nbetween = [\"n2\", \"n1\"]",
       ":6: between names the same two nodes"},
  };
  for (const auto& c : kCases) CHECK_CONTAINS(test::must_fail(read(c.first)).message, c.second);
}

}  // namespace
}  // namespace gridfold::lab
