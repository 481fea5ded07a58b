// Jobs of several rounds, on real agents.
#include <nlohmann/json.hpp>

#include "tests/cluster/lab_fleet.hpp"

namespace gridfold::test {
namespace {

// `homes FIRST LAST` writes 40 days of those meters, and `restart NODE` returns once the node is back.
constexpr std::string_view kRoundsPrelude = R"sh(
  homes() {
    awk -v first=$1 -v last=$2 'BEGIN { print "ts,meter,kwh"
      for (m = first; m <= last; m++) for (i = 0; i < 48 * 40; i++)
        print 1704067200 + 1800 * i ",m" m "," (i * i * (m + 7) % 997 + (int(i % 48 / 16) == m % 3) * 900) / 1000 }'
  }
  restart() {
    gridfold lab kill lab $1; gridfold lab start lab $1
    for _ in $(seq 600); do gridfold sql --data lab/$1 'SELECT count(*) FROM homes' >/dev/null 2>&1 && return; sleep 0.1; done
    return 1
  }
)sh";

}  // namespace

TEST_CASE("rounds on a fleet give what one process gives, and respect a table that never exports") {
  const LabFleet fleet(3);
  const auto output = [&](std::string_view node, std::string_view script) {
    return fleet.output(node, fmt::format("{}{}", kRoundsPrelude, script));
  };
  const auto refusal = [&](std::string_view node, std::string_view script) {
    const Finished finished = fleet.run(node, script);
    CHECK(finished.status == 1);
    CHECK(finished.out.empty());
    return finished.err;
  };
  // The meter m9 moves from n3 to n1 in the middle of a day.
  output("n1", R"(
    homes 1 9 >all.csv; mkdir alone; gridfold import --data alone homes all.csv --key meter
    homes 1 4 >2.csv; homes 5 9 | head -n -500 >3.csv; (head -n 1 all.csv; tail -n 500 all.csv) >1.csv
    for node in 1 2 3; do gridfold import --data lab/n$node homes $node.csv --key meter; done)");
  for (const std::string job : {"kmeans --seed 5", "pam --normalise", "clara --show meters", "kmeans --start means"}) {
    CAPTURE(job);
    const std::string command = "gridfold run " + job + " homes --clusters 4 --format csv --report report.json";
    CHECK(output("n1", command + " --data alone") == output("n1", command));
    CHECK(fleet.report()["rounds"] >= 4);
    CHECK(fleet.report()["rows_scanned"] == 9 * 48 * 40);
  }
  CHECK(output("n2", "grep -c 'pam on homes' lab/n2/audit.log") == "1\n");
  CHECK(output("n1", "gridfold run kmeans homes --clusters 3 --svg c.svg >/dev/null; grep -c ' days<' c.svg") == "3\n");
  CHECK(output("n2", "gridfold run factor 100000980001501 --format csv") == "factor,power\n10000019,1\n10000079,1\n");

  const std::string from_means = "gridfold run kmeans homes --clusters 4 --start means --format csv";
  const std::string expected = output("n1", from_means);
  output("n1", R"(printf '\n[table.homes]\nexport = "never"\n' >>lab/n2/gridfold.toml; restart n2)");
  CHECK(output("n1", from_means + " --wait 1m") == expected);
  CHECK_CONTAINS(refusal("n1", "gridfold run pam homes --wait 1m"), "on n2: table homes has export = \"never\"");
  CHECK_CONTAINS(refusal("n1", "gridfold run kmeans homes --wait 1m"), "--start means");
  CHECK_CONTAINS(refusal("n2", "gridfold run clara homes --wait 1m"), "would send some of its readings");
  CHECK_CONTAINS(output("n2", "gridfold run clara homes --local --format csv"), "cluster,days,cost,meter,day,00:00");
}

}  // namespace gridfold::test
