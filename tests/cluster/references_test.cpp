// Reference tables, and what else runs on the nodes, with real agents.
#include <nlohmann/json.hpp>

#include "tests/cluster/lab_fleet.hpp"

namespace gridfold::test {

TEST_CASE("a reference table outlives its importer, reaches a node that was down, and is joined on the nodes") {
  const LabFleet fleet(3);
  const auto refusal = [&](std::string_view node, std::string_view script) { return fleet.run(node, script).err; };
  for (const char* node : {"n2", "n3"}) {
    fleet.output(
        node,
        fmt::format(
            R"(awk 'BEGIN {{ print "ts,meter,kwh"; for (i = 0; i < 20000; i++) printf "%d,{},%d.%03d\n", 1700000000 + 60 * i, i, (i > 0 && i < 19999) * rand() * 500 }}' > rows.csv
                                      gridfold import readings rows.csv --key meter)",
            node));
  }
  const auto import_meters = [](std::string_view rows) {
    return fmt::format("printf 'meter,feeder\\n{}' | gridfold import meters - --reference", rows);
  };
  fleet.output("n1", import_meters(R"(n2,old\nn3,old\n)"));
  const std::string energy =
      "SELECT feeder, delta(counter_agg(ts, kwh)) AS kwh FROM readings JOIN meters USING (meter) GROUP BY feeder";
  CHECK(fleet.sql("n2", energy) == "feeder,kwh\nold,39998\n");

  fleet.output("n1", "gridfold lab kill lab n3; " + import_meters(R"(n2,f1\nn3,f2\n)"));
  fleet.output(
      "n2",
      R"(gridfold lab kill lab n1; printf '[table.readings]\nexport = "never"\n' >> lab/n3/gridfold.toml; gridfold lab start lab n3)");
  fleet.await_status("n3", [](const nlohmann::json& status) {
    return status["coordinator"] == "n2" || status["coordinator"] == "n3";
  });
  CHECK(fleet.sql("n3", "SELECT * FROM meters") == "meter,feeder\nn2,f1\nn3,f2\n");
  fleet.output("n2", "gridfold lab start lab n1");
  CHECK(fleet.sql("n1", energy, "--wait 60s") == "feeder,kwh\nf1,19999\nf2,19999\n");
  CHECK(fleet.sql("n1", energy) == "feeder,kwh\nf1,19999\nf2,19999\n");
  CHECK(fleet.report()["network_bytes"] < 30'000);  // The readings take twice that.
  CHECK_CONTAINS(refusal("n1", "gridfold sql 'SELECT ts, max(kwh) FROM readings, meters GROUP BY ts'"),
                 "export = \"never\"");
  CHECK_CONTAINS(refusal("n1", "gridfold sql 'SELECT DISTINCT ON (meter) * FROM readings'"), "export = \"never\"");

  CHECK(fleet.sql("n2", "SHOW TABLES") == "name\nmeters\nreadings\n");
  CHECK(fleet.sql("n2", "DESCRIBE meters") == "column_name,column_type,key\nmeter,VARCHAR,\nfeeder,VARCHAR,\n");
  CHECK_CONTAINS(refusal("n1", "gridfold import meters rows.csv"), "say --reference");
  CHECK_CONTAINS(refusal("n1", "gridfold import readings rows.csv --reference"), "is a table of readings");
  CHECK_CONTAINS(refusal("n1", "(echo id; head -c 2000000 /dev/urandom | base64) | gridfold import ids - --reference"),
                 "the limit is 1");
  CHECK_CONTAINS(refusal("n1", "gridfold sql 'DELETE FROM meters WHERE true'"), "is a reference table");
  fleet.sql("n2", "DROP TABLE meters");
  CHECK_CONTAINS(refusal("n1", "gridfold sql 'SELECT * FROM meters'"), "there is no table meters");

  fleet.import_csv("n2", "states", "ts,meter,state\n2024-01-01 00:00,a,1.5\n");
  CHECK_CONTAINS(refusal("n3", R"(printf 'ts,meter,state\n2024-01-01 00:00,b,on\n' | gridfold import states -)"),
                 "is not a number");
  fleet.output("n2", R"(printf 'ts,meter,state,mode\n2024-01-01 01:00,a,1,1.5\n' | gridfold import states -)");
  fleet.output("n3", R"(printf 'ts,meter,state,mode\n2024-01-01 01:00,b,1,eco\n' | gridfold import states -)");
  const std::string clash = refusal("n2", "gridfold sql 'SELECT max(mode) FROM states'");
  CHECK_CONTAINS(clash, clash.find("on this node") == std::string::npos  // Whichever answered later.
                            ? "on n3: column mode of table states is VARCHAR, not DOUBLE as on other nodes"
                            : "on this node: column mode of table states is DOUBLE, not VARCHAR as on other nodes");
}

}  // namespace gridfold::test
