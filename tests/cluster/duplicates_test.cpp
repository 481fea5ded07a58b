// One reading on two nodes is refused, what only looks like it is not, and the cure works.
#include <nlohmann/json.hpp>

#include "tests/cluster/lab_fleet.hpp"

namespace gridfold::test {
namespace {

constexpr std::string_view kCountAndSum = "SELECT count(*) AS n, sum(kw) AS kw FROM readings";
constexpr std::string_view kJanuary = "ts,meter,kw\n2024-01-01 00:00,m1,1\n2024-01-31 00:00,m1,2\n";
constexpr std::string_view kFebruary = "ts,meter,kw\n2024-02-01 00:00,m1,4\n2024-02-02 00:00,m1,8\n";

std::string refusal(const LabFleet& fleet, std::string_view node, std::string_view options = "") {
  const Finished finished = fleet.run(node, fmt::format("gridfold sql {} {}", options, shell_quoted(kCountAndSum)));
  CHECK(finished.status == 1);
  CHECK(finished.out.empty());
  return finished.err;
}

}  // namespace

TEST_CASE("a meter may move, but its backfill on the second node is refused until it is dropped") {
  const LabFleet fleet(3);
  fleet.import_csv("n2", "readings", kJanuary);
  fleet.import_csv("n3", "readings", kFebruary);
  CHECK(fleet.sql("n1", kCountAndSum) == "n,kw\n4,15\n");
  CHECK(fleet.report()["rows_scanned"] == 4);
  CHECK(fleet.report()["nodes"].size() == 3);

  fleet.import_csv("n3", "readings", kJanuary);
  for (const std::string_view node : {"n1", "n1", "n3"}) {
    const std::string message = refusal(fleet, node);
    CHECK_CONTAINS(message, "table readings has the same reading on n2 and on n3");
    CHECK_CONTAINS(message, "meter = 'm1', ts = 2024-01-01T00:00:00Z");
    CHECK_CONTAINS(message, "gridfold drop readings");
  }
  CHECK_CONTAINS(refusal(fleet, "n1", "--partial"), "on n2 and on n3");
  CHECK(fleet.sql("n3", kCountAndSum, "--local") == "n,kw\n4,15\n");

  CHECK(fleet.run("n3", "gridfold drop readings </dev/null").status == 2);
  CHECK_CONTAINS(fleet.output("n3", "gridfold drop readings --yes 2>&1"), "4 rows of readings removed");
  CHECK(fleet.sql("n1", kCountAndSum) == "n,kw\n2,3\n");
  fleet.import_csv("n3", "readings", kFebruary);
  CHECK(fleet.sql("n1", kCountAndSum) == "n,kw\n4,15\n");

  // As many rows as were last found clean, but other ones.
  fleet.output("n3", "gridfold drop readings --yes");
  fleet.import_csv("n3", "readings", kJanuary);
  CHECK_CONTAINS(refusal(fleet, "n1"), "on n2 and on n3");

  fleet.output("n2", "gridfold drop readings --yes");
  CHECK_CONTAINS(fleet.output("n3", "gridfold drop readings --yes 2>&1"), "gridfold forget");
  CHECK_CONTAINS(refusal(fleet, "n1"), "there is no table readings");
  for (const std::string_view node : {"n2", "n3"})
    fleet.output(node, "gridfold import own import.csv --key meter,node");
  CHECK(fleet.sql("n1", "SELECT sum(kw) AS kw FROM own") == "kw\n6\n");
}

TEST_CASE("readings dealt alternately pass, are compared only once, and do not hide a duplicate") {
  const LabFleet fleet(2);
  fleet.output("n1", R"(
    deal() { awk -v first=$1 -v step=$2 'BEGIN { print "time,meter,kw"
      for (i = first; i < 100000; i += step) printf "%d,%d,1\n", 1700000000 + i * i % 7 + i * 10, 5 }'; }
    deal 0 2 | gridfold import readings - --key meter
    deal 1 2 | gridfold import readings - --data lab/n2
    deal 77777 100000 > twice.csv)");
  CHECK(fleet.sql("n1", kCountAndSum) == "n,kw\n100000,100000\n");
  const double checked = fleet.report()["network_bytes"];
  CHECK(fleet.report()["rows_scanned"] == 100000);
  CHECK(fleet.sql("n1", kCountAndSum) == "n,kw\n100000,100000\n");
  CHECK(fleet.report()["network_bytes"] < checked / 5);

  fleet.output("n1", "gridfold import readings twice.csv");
  CHECK_CONTAINS(refusal(fleet, "n1"),
                 "on n1 and on n2, so it would count twice: meter = 5, ts = 2023-11-23T22:16:10Z");
}

}  // namespace gridfold::test
