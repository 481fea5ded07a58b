// Scenarios that are drawn from ranges, or read from measurements.
#include "tools/lab/scenario_data.hpp"

#include <algorithm>

#include "tests/support/support.hpp"
#include "tools/lab/scenario_file.hpp"
#include "tools/lab/scenario_text.hpp"

namespace gridfold::lab {
namespace {

// `data` is the contents of a file of that name beside the scenario.
Result<Scenario> read_with(std::string_view text, std::string_view data = "", const Reading& reading = {}) {
  const test::Scratch scratch;
  scratch.write("data", data);
  return read_scenario(scratch.write("fleet.toml", text), reading);
}

double rtt_ms(const Scenario& scenario, std::size_t from, std::size_t to) {
  return to_seconds(scenario.path(from, to).round_trip) * 1000;
}

constexpr std::string_view kGenerated = R"(
  [[node]]
  count = 2000
  speed_mb_s = { log_uniform = [0.2, 5] }
  tasks = { uniform = [4, 6] }
  [[node]]
  name = "hot"
  count = 2
  speed_mb_s = 1
  class = "lte"
  up_mb_s = 0.1
  [[link_class]]
  name = "fibre"
  share = 0.3
  link_mb_s = 12.5
  [[link_class]]
  name = "lte"
  share = 0.7
  up_mb_s = 0.6
  down_mb_s = 2.5
)";

TEST_CASE("a generated fleet follows its ranges and shares") {
  const Scenario fleet = test::must(read_with(kGenerated, "", {Use::sim}));
  const auto is_about = [&](double share, auto has) {
    return std::abs(static_cast<double>(std::ranges::count_if(fleet.nodes, has)) / 2000 - share) < 0.04;
  };
  CHECK(is_about(0.5, [](const ScenarioNode& node) { return node.work.speed_mb_s < 1; }));
  CHECK(is_about(1.0 / 3, [](const ScenarioNode& node) { return node.work.tasks == 6; }));
  CHECK(is_about(0.3, [](const ScenarioNode& node) { return node.down_mb_s == 12.5; }));
  CHECK(fleet.nodes.back().name == "hot2");
  CHECK(fleet.nodes.back().up_mb_s == 0.1);
  CHECK(fleet.nodes.back().down_mb_s == 2.5);

  CHECK(test::must(read_with(kGenerated, "", {Use::sim, 2})) != fleet);
  const Scenario changed = test::must(read_with(kGenerated, "", {Use::sim, 1, {"node.tasks=9", "owner=hot1"}}));
  CHECK(changed.owner == 2000);
  CHECK(changed.nodes[7].work.tasks == 9);
  CHECK(changed.nodes[7].work.speed_mb_s == fleet.nodes[7].work.speed_mb_s);
}

TEST_CASE("the lab gets a generated fleet in a form that survives being written") {
  const Scenario lab = test::must(read_with(R"(
    latency = { file = "data" }
    [[node]]
    count = 2
    up_mb_s = { uniform = [1, 2] }
    tasks = 5
  )",
                                            "0 7\n7 0\n"));
  CHECK(rtt_ms(lab, 0, 1) == doctest::Approx(7));
  CHECK(test::must(read_with(to_toml(lab))) == lab);
}

TEST_CASE("a latency matrix gives the mean of both ways, and the median where it has neither") {
  const Scenario fleet =
      test::must(read_with("[latency]\nfile = 'data'\nunit = 's'\n[[node]]\ncount = 4\nrtt_ms = 1",
                           "0\t0.1\t0\t0\t\r\n0.3\t0\t1\t1\t\r\n0.5\t1\t0\t1\t\r\n0\t1\t1\t0\t\r\n"));
  CHECK(rtt_ms(fleet, 0, 1) == doctest::Approx(202));
  CHECK(rtt_ms(fleet, 0, 2) == doctest::Approx(502));
  CHECK(rtt_ms(fleet, 0, 3) == doctest::Approx(302));
}

TEST_CASE("a topology gives the quickest path, and a node can choose its place") {
  const Scenario fleet = test::must(read_with(R"(
    [[topology]]
    file = "data"
    columns = ["a", "b", "km"]
    hop_ms = 2
    [[node]]
    place = "z"
    [[node]]
    count = 2
  )",
                                              "km,a,note,b\n100,x,\"1,2\",y\n300,y,,z\n900,x,,z\n"));
  CHECK(rtt_ms(fleet, 1, 2) == doctest::Approx(3));
  CHECK(rtt_ms(fleet, 1, 0) == doctest::Approx(8));
}

TEST_CASE("public measurements read as their publishers describe them") {
  const auto folder = test::shared_data("network");
  if (!folder) return;
  CHECK(test::must(read_trace(*folder / "cellular/ATT-LTE-driving-2016.down")).mean_mb_s * 8 ==
        doctest::Approx(4.56).epsilon(0.001));
  CHECK(test::must(read_matrix(*folder / "seattle/SeattleData_1")).size() == 99);
  CHECK(test::must(read_pairs(*folder / "cloud_latency.csv", {"src_region", "dst_region", "avg_rtt"})).size() == 8010);

  const auto grid = [&](std::string_view file) {
    return test::must(
        read_with("[[node]]\ncount = 118", "",
                  {.settings = {fmt::format("topology.file={}/../topology/{}", folder->string(), file)}}));
  };
  const Scenario branches = grid("case118_branches.csv");
  const Scenario saved = grid("case118.json");  // The same grid, with lines of 1 km.
  for (std::size_t bus = 1; bus < 118; ++bus)
    CHECK(rtt_ms(saved, 0, bus) == doctest::Approx(rtt_ms(branches, 0, bus)).epsilon(0.011));
}

TEST_CASE("a bad range, class, setting or data file is named") {
  struct Case {
    const char* keys;  // After a first node.
    const char* data;
    const char* message;
    Reading reading = {Use::sim};
  };
  const Case kCases[] = {
      {"[[node]]", "", ":3: speed_mb_s is missing"},
      {"tasks = { uniform = [9, 1] }", "", ":3: tasks must be a number, { uniform"},
      {"tasks = { unifrom = [1, 9] }", "", ":3: unknown key unifrom; did you mean uniform?"},
      {"tasks = 1.5", "", ":3: tasks must be a whole number"},
      {"tasks = 1000000\ncount = 2", "", ":3: tasks makes over 1,000,000 in all"},
      {"rtt_ms = { log_uniform = [0, 9] }", "", ":3: rtt_ms must be"},
      {"class = 'lte'", "", ":3: class must be the name of a [[link_class]]"},
      {"[[link_class]]\nname = 'a'\nshare = 0.5", "", ":5: share must add up to 1"},
      {"slow_by = 2", "", ":3: slow_by goes with exactly one of"},
      {"up_mb_s = 1\n[transfer]", "", ":4: transfer takes the place of"},
      {"[transfer]", "", ":3: transfer is for gridfold sim", {Use::lab}},
      {"up_trace = 'data'", "1\n", ":3: up_trace is for gridfold sim", {Use::lab}},
      {"", "", "command line: task_mb must be a number", {Use::sim, 1, {"task_mb=big"}}},
      {"", "", "command line: unknown key tasks; it belongs under [[node]]", {Use::sim, 1, {"tasks=1"}}},
      {"up_trace = 'absent'", "", ":3: up_trace is of no use: cannot read"},
      {"up_trace = 'data'", "5\n\n4\n", "data: line 3: 4 is not from 5"},
      {"up_trace = 'data'", "", "data has no time"},
      {"place = 'x'", "", ":3: place needs a [latency]"},
      {"[latency]\nfile = 'data'", "0 1\n1 x\n", "data: line 2: \"x\" is not a number"},
      {"[latency]\nfile = 'data'", "0 1\n1\n", "data: line 2: it has 1 values"},
      {"[latency]\nfile = 'data'", "0 1\n", "must be square"},
      {"count = 3\n[latency]\nfile = 'data'", "0 1\n1 0\n", ":3: count makes more nodes than the 2 places"},
      {"count = 2\n[latency]\nfile = 'data'\nunit = 's'", "0 99\n99 0\n", "is the unit right?"},
      {"[[topology]]\nfile = 'data'\ncolumns = ['a', 'c']", "a,b\n", "line 1: there is no column c"},
      {"count = 3\n[[topology]]\nfile = 'data'", "To_Bus,From_Bus\n2,1\n4,3\n", "topology gives no way from 1 to 3"},
  };
  for (const Case& c : kCases) {
    const auto outcome = read_with(std::string("[[node]]\nspeed_mb_s = 1\n") + c.keys, c.data, c.reading);
    CHECK_CONTAINS(outcome ? c.keys : outcome.error().message, c.message);
  }
}

}  // namespace
}  // namespace gridfold::lab
