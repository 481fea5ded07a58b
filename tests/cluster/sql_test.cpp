// Queries of several stages, on real agents.
#include <nlohmann/json.hpp>

#include "tests/cluster/lab_fleet.hpp"

namespace gridfold::test {

TEST_CASE("subqueries, joins and series reach across nodes and tables") {
  const LabFleet fleet(3);
  const auto readings = [&](std::string_view node, const std::string& table, const std::string& rows) {
    fleet.output(node, fmt::format("printf 'ts,meter,kwh\\n{}' > rows.csv; gridfold import {} rows.csv --key meter",
                                   rows, table));
  };
  // The meter a moves to n3 for an hour, and back.
  readings("n2", "homes",
           R"(2024-01-01 00:00,a,500\n2024-01-01 01:00,a,0\n2024-01-01 03:00,a,507\n2024-01-01 04:00,a,508\n)");
  readings("n3", "homes",
           R"(2024-01-01 01:30,a,503\n2024-01-01 02:00,a,504\n2024-01-01 00:00,b,1\n2024-01-01 04:00,b,3\n)");
  readings("n3", "feeders", R"(2024-01-01 00:00,f,100\n2024-01-01 04:00,f,110.5\n)");

  CHECK(fleet.sql("n1", "SHOW TABLES") == "name\nfeeders\nhomes\n");
  CHECK(fleet.sql("n1", "DESCRIBE homes") ==
        "column_name,column_type,key\nts,TIMESTAMP,PRI\nmeter,VARCHAR,PRI\nkwh,DOUBLE,\nnode,VARCHAR,\n");
  CHECK(fleet.sql(
            "n1",
            "SELECT supplied - used AS loss FROM (SELECT delta(counter_agg(ts, kwh)) AS supplied FROM feeders) AS f, "
            "(SELECT delta(counter_agg(ts, kwh)) AS used FROM homes) AS h") == "loss\n0.5\n");
  CHECK(fleet.report()["rows_scanned"] == 10);
  CHECK(fleet.sql("n2", "SELECT count(DISTINCT meter) AS n FROM homes WHERE ts = (SELECT max(ts) FROM feeders)") ==
        "n\n2\n");
  CHECK(fleet.sql("n1",
                  "SELECT count(*) AS hours, max(n) AS most FROM (SELECT count(*) AS n FROM homes GROUP BY meter, "
                  "date_trunc('hour', ts)) AS u") == "hours,most\n7,2\n");
  CHECK(fleet.report()["retries"] >= 1);  // The splits of a overlap.
  CHECK_CONTAINS(fleet.sql("n1", "EXPLAIN SELECT * FROM homes JOIN feeders USING (ts)"),
                 "join on ts with a query of feeders");
}

}  // namespace gridfold::test
