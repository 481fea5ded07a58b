// Partials that meet at reducers, and the forecast of that, on real agents.
#include <nlohmann/json.hpp>

#include "tests/cluster/lab_fleet.hpp"

namespace gridfold::test {

TEST_CASE("every merge gives the same rows, and reducers are chosen only for large, shared partials") {
  const LabFleet fleet(
      R"(node = [{ name = "n1", down_mb_s = 0.2 }, { name = "n2" }, { name = "n3" }, { name = "n4" }])");
  const std::string expected = fleet.output("n1", R"(
    for node in 2 3 4; do
      awk -v node=$node 'BEGIN { srand(node); print "ts,meter,kw"
        for (i = 0; i < 20000; i++) print 1700000000 + 60 * i ",m" node "," int(rand() * 100000) }' >$node.csv
      gridfold import --data lab/n$node --key meter t $node.csv
    done
    echo kw; paste -d, 2.csv 3.csv 4.csv | awk -F, 'NR > 1 { print $3 + $6 + $9 }')");
  fleet.await_status("n1", [](const nlohmann::json& seen) {
    return std::ranges::count_if(seen["links"], [](const auto& link) { return !link["mb_s"].is_null(); }) == 12;
  });

  const std::string large = "SELECT sum(kw) AS kw FROM t GROUP BY ts ORDER BY ts";
  for (const std::string shape : {"direct", "tree", "partitioned"}) {
    CAPTURE(shape);
    CHECK((fleet.sql("n1", large, "--merge " + shape) == expected));
    CHECK(fleet.report()["merge"] == shape);
    CHECK(fleet.report()["rows_scanned"] == 60'000);
  }
  CHECK((fleet.sql("n1", large) == expected));
  CHECK(fleet.sql("n1", "SELECT count(*) AS n FROM t") == "n\n60000\n");
  CHECK(fleet.report()["merge"] == "direct");

  const std::string plan = fleet.sql("n1", "EXPLAIN " + large);
  CHECK_CONTAINS(plan, "of t: 60,000 rows");
  CHECK_CONTAINS(plan, "group by ts: sum(kw)");
  CHECK_CONTAINS(plan, "n3 holds 1 (");
  CHECK(plan.find("Merge, direct") == std::string::npos);
  CHECK_CONTAINS(fleet.sql("n1", "EXPLAIN SELECT count(*) FROM t"), "Merge, direct");
  CHECK_CONTAINS(fleet.run("n1", "gridfold sql 'EXPLAIN ANALYZE SELECT kw FROM t'").err, "not supported");
}

}  // namespace gridfold::test
