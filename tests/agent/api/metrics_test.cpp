// What monitors are told of a fleet: Prometheus's metrics, and the health.
#include "agent/api/metrics.hpp"

#include <algorithm>
#include <sstream>

#include "agent/api/health.hpp"
#include "tests/agent/api/sample_fleet.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

std::size_t series_in(const std::string& text, std::string_view metric) {
  std::size_t count = 0;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) count += line.starts_with(metric) ? 1 : 0;
  return count;
}

TEST_CASE("metrics are in base units, and a node that is down keeps only what is still true") {
  FleetStatus status = sample_fleet(4);
  status.nodes[3].up = false;
  status.nodes[2].cloned = true;
  api::JobTally jobs;
  jobs.count(JobReport(), std::chrono::milliseconds(250));
  jobs.count(JobReport{.missing = {{.name = "n4"}}}, std::chrono::seconds(1));
  jobs.count(fail(Errc::cancelled, "gone"), {});
  const std::string text = api::metrics_text(status, jobs);
  for (const std::string_view line : {
           R"(gridfold_node_info{node="n2",role="member",site="north"} 1)",
           R"(gridfold_node_up{node="n3"} 1)",
           R"(gridfold_node_up{node="n4"} 0)",
           R"(gridfold_node_problems{node="n2"} 1)",
           R"(gridfold_node_problems{node="n3"} 2)",
           R"(gridfold_node_coordinator{node="n1"} 1)",
           R"(gridfold_node_coordinator{node="n2"} 0)",
           R"(gridfold_node_clock_offset_seconds{node="n1"} -2)",
           R"(gridfold_node_memory_used_ratio{node="n1"} 0.5)",
           R"(gridfold_node_round_trip_seconds{node="n1"} 0.04)",
           R"(gridfold_node_bandwidth_bytes_per_second{node="n1"} 200000)",
           R"(gridfold_metered_spent_bytes{node="n1"} 100)",
           R"(gridfold_table_rows{node="n4",table="readings"} 1000)",
           R"(# TYPE gridfold_source_readings_total counter)",
           R"(gridfold_source_last_reading_timestamp_seconds{node="n1",source="meters"} 1711846800)",
           R"(gridfold_jobs_total{outcome="partial"} 1)",
           R"(gridfold_jobs_total{outcome="failed"} 0)",
           R"(gridfold_job_seconds_total 1.25)",
           R"(gridfold_left_out 0)",
       }) {
    CHECK_CONTAINS(text, fmt::format("\n{}\n", line));
  }
  CHECK(series_in(text, "gridfold_source_up") == 3);
  CHECK(series_in(text, "gridfold_node_cpu_busy_ratio") == 3);
}

TEST_CASE("promtool finds no fault in the metrics, whatever a peer calls its tables") {
  FleetStatus status = sample_fleet(3);
  Vitals odd{.site = "a\"} 1\nfake 1", .holdings = {{"back\\slash", 1}, {"\xFF", 2}, {"twice", 3}, {"twice", 4}}};
  status.nodes[0].vitals = odd;
  const std::string text = api::metrics_text(status, {});
  CHECK_CONTAINS(text, R"(site="a\"} 1\\nfake 1"} 1)");
  CHECK(series_in(text, R"(gridfold_table_rows{node="n1")") == 3);
  if (!find_program("promtool")) return;
  const Scratch scratch;
  const Finished lint = run_shell("promtool check metrics <" + shell_quoted(scratch.write("metrics", text).native()));
  CHECK_MESSAGE(lint.status == 0, lint.err);
}

TEST_CASE("the series of a large fleet are bounded, and one node cannot crowd out the others") {
  constexpr std::size_t kNodes = 1354;
  FleetStatus status = sample_fleet(kNodes);
  Vitals crowded;
  for (int table = 0; table < 500; ++table) crowded.holdings.push_back({fmt::format("t{}", table)});
  status.nodes[0].vitals = crowded;
  const std::string text = api::metrics_text(status, {});
  constexpr std::size_t kShare = api::kMaxSeriesPerMetric / kNodes;
  CHECK(series_in(text, "gridfold_table_rows") == kShare + kNodes - 1);
  CHECK_CONTAINS(text, fmt::format("\ngridfold_left_out {}\n", 500 - kShare));
  CHECK(series_in(text, "gridfold_") < 26 * kNodes);
}

TEST_CASE("health names what needs attention") {
  FleetStatus status = sample_fleet(4);
  CHECK(api::health_of(status).problems.at(0) == "n1: another node answers there");
  for (NodeStatus& node : status.nodes) node.link_fault.clear();
  status.nodes[3].role = "client";
  status.nodes[3].up = false;
  CHECK(api::health_of(status).problems.empty());
  CHECK(api::health_of({.self = "alone", .nodes = {{.name = "alone", .up = true}}}).problems.empty());

  status.coordinator.reset();
  status.nodes[1].up = false;
  status.nodes[2].vitals =
      Vitals{.disk = {.faults = {"a split is damaged"}}, .sources = {{.name = "s", .fault = "no broker"}}};
  const api::Health health = api::health_of(status);
  CHECK(health.nodes == 3);
  CHECK(health.nodes_up == 2);
  CHECK((health.problems == std::vector<std::string>{"n1 has no coordinator", "n2 is down", "n3: a split is damaged",
                                                     "n3: source s: no broker"}));
  status.nodes[0].vitals = Vitals{.missed_deletions = {"t"}};
  CHECK_CONTAINS(api::health_of(status).problems.at(1), "n1: it missed a DELETE");

  status = sample_fleet(300);
  for (NodeStatus& node : status.nodes) node.up = false;
  CHECK(api::health_of(status).problems.size() == api::kMaxHealthProblems);
}

}  // namespace
}  // namespace gridfold::test
