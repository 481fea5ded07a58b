// Comparisons and sweeps, and how they are shown.
#include <nlohmann/json.hpp>

#include "tests/tools/sim/scenarios.hpp"
#include "tools/sim/gantt.hpp"
#include "tools/sim/plot.hpp"
#include "tools/sim/reservation_study.hpp"
#include "tools/sim/study_text.hpp"

namespace gridfold::sim {
namespace {

constexpr std::string_view kOneNode = "[[node]]\nspeed_mb_s = 2\ntasks = { uniform = [1, 50] }";

TEST_CASE("one policy's JSON has its means at the top, and each seed's figures") {
  const test::Scratch scratch;
  const Study study{.file = scratch.write("one.toml", kOneNode), .policies = {"local"}, .first_seed = 5, .seeds = 2};
  const auto json = nlohmann::json::parse(to_json(study, test::must(run_study(study))));
  const double tasks = json["runs"][0]["tasks"].get<double>() + json["runs"][1]["tasks"].get<double>();
  CHECK(json["runs"][1]["seed"].get<int>() == 6);
  CHECK(json["makespan_s"].get<double>() == about(tasks / 2 / 2));
  CHECK(json["bound_s"].get<double>() == about(tasks / 2 / 2));
  CHECK(json["locality"].get<double>() == 1);
  CHECK(json["moved_mb"].get<double>() == 0);
}

TEST_CASE("a sweep sets a key of the scenario, or an option of each policy") {
  const test::Scratch scratch;
  Study study{.file = scratch.write("one.toml", kOneNode),
              .settings = {"node.tasks=12"},
              .policies = {"local", "hadoop"},
              .sweep = test::must(parse_sweep("node.speed_mb_s=4,{uniform=[3,3]}"))};
  const std::vector<Series> results = test::must(run_study(study));
  REQUIRE(results.size() == 4);
  CHECK(results[1].mean(&Figures::makespan_s) == about(3));
  CHECK(results[2].mean(&Figures::makespan_s) == about(4));
  CHECK_CONTAINS(to_table(study, results), "{uniform=[3,3]}  hadoop        4.00     1.000");

  study.sweep = test::must(parse_sweep("policy.colour=red"));
  CHECK_CONTAINS(test::must_fail(run_study(study)).message, "colour");
  for (const char* bad : {"task_mb", "=1", "task_mb=1,,2"})
    CHECK(test::must_fail(parse_sweep(bad)).code == Errc::usage);
}

TEST_CASE("the shipped scenarios run") {
  int count = 0;
  for (const auto& file : std::filesystem::directory_iterator(GRIDFOLD_SCENARIOS)) {
    const Study study{.file = file.path(), .settings = {"node.count=3"}, .policies = {"hadoop"}};
    if (is_of_reservations(study)) continue;
    CHECK(test::must(run_study(study)).front().worst_over_bound() >= 1);
    ++count;
  }
  CHECK(count >= 6);
}

TEST_CASE("reservations from a job log get the figures that were worked out on paper") {
  const test::Scratch scratch;
  scratch.write("log.swf", "; A comment\n1 0 -1 4 1\n2 1 -1 2 1\n3 1 1 16 1\n4 3 -1 2 1\n5 3 -1 0 1\n");
  const Study study{.file = scratch.write("set.toml", "[reservations]\nnodes = 2\nlog = 'log.swf'\n"),
                    .policies = {"round-robin", "prepartition"}};
  const std::vector<MethodFigures> results = test::must(compare_methods(study));
  CHECK(results.at(0).over_bound == about(20.0 / 16));
  CHECK(results.at(1).over_mean == about(14.0 / 12));
  CHECK(results.at(1).imbalance == about(4.0 / 12));
  CHECK(results.at(1).hand_overs == 3);
  scratch.write("log.swf", "1 0 -1 4 1\n2,1,-1,2,1\n");
  CHECK_CONTAINS(test::must_fail(compare_methods(study)).message, "log.swf:2");
  CHECK(test::must(compare_methods({.file = GRIDFOLD_SCENARIOS "/reservations.toml"})).size() == 8);
}

TEST_CASE("a Gantt chart shows transfers, backups and lost attempts, and names stay text") {
  GanttPanel panel{.title = "<script>&\xff", .nodes = {{.self = {.name = "a"}}, {.self = {.name = "b"}}}};
  panel.outcome.figures = {.makespan_s = 10, .bound_s = 5};
  panel.outcome.timeline = {.runs = {{{{0, 0}, 0, 0, 10}, false}, {{{0, 0}, 1, 5, 10}, true}},
                            .transfers = {{{{0, 0}, 1, 2, 5}}}};
  CHECK((panel.outcome.timeline.backups() == std::vector{false, true}));
  const std::string svg = draw_gantt({&panel, 1});
  CHECK_CONTAINS(svg, R"(&#60;script&#62;&#38;\xff: 10.00 s, 2.000 times the bound)");
  CHECK_CONTAINS(svg, R"(width="999.4" height="18.0" fill="#d1382f"><title>task 0 of a, for a: 0.00 to 10.00 s)");
  CHECK_CONTAINS(svg, R"(width="499.4" height="18.0" fill="#9b3fb5">)");
  CHECK_CONTAINS(svg, R"(width="299.4" height="6.0" fill="#2e9e63">)");
}

TEST_CASE("a plot of figures that are all zero has only finite coordinates") {
  Study study{.file = "a<b.toml", .policies = {"local"}};
  const std::vector<Series> results{{"local", "1", {Figures{}}}};
  for (const Sweep& sweep : {Sweep{}, Sweep{"task_mb", {"1"}}}) {
    study.sweep = sweep;
    const std::string svg = draw_plot(study, results);
    CHECK_CONTAINS(svg, "a&#60;b.toml, 1 seed<");
    CHECK(svg.find("nan") == std::string::npos);
  }
}

}  // namespace
}  // namespace gridfold::sim
