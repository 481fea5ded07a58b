// Copies and `export = "never"` on a fleet of real processes.
#include <nlohmann/json.hpp>

#include "tests/cluster/lab_fleet.hpp"

namespace gridfold::test {
namespace {

constexpr std::string_view kByNode = "SELECT node, count(*) AS n, sum(kw) AS kw FROM t GROUP BY node ORDER BY node";

// n1 has one reading. n4, which does not vote, has `settings` for the table and two readings.
struct ConfiguredFleet : LabFleet {
  explicit ConfiguredFleet(std::string_view settings) : LabFleet(4) {
    output("n1", "gridfold lab kill lab n4");
    output("n1", fmt::format("printf '\\n[table.t]\\n%s\\n' {} >> lab/n4/gridfold.toml", shell_quoted(settings)));
    start_n4();
    import_csv("n1", "t", "ts,meter,kw\n2024-01-01 00:00,a,1\n");
    import_csv("n4", "t", "ts,meter,kw\n2024-01-01 00:00,b,2\n2024-01-01 00:15,b,4\n");
  }

  void kill_n4() const {
    output("n1", "gridfold lab kill lab n4");
    await_status("n1", [](const nlohmann::json& seen) { return seen["nodes"][3]["up"] == false; });
  }

  void start_n4() const {
    output("n1", "gridfold lab start lab n4");
    await_status("n4", [](const nlohmann::json& seen) { return !seen["coordinator"].is_null(); });
  }

  // Until the keeper has so many rows, and n4 has the same and nothing outstanding.
  void await_copy(int rows) const {
    await_status("n1", [rows](const nlohmann::json& seen) {
      int places = 0;
      for (const nlohmann::json& node : seen["nodes"]) {
        for (const auto& copy : node.value("keeps", nlohmann::json::array())) places += copy["rows"] == rows ? 1 : 0;
        if (node["name"] != "n4" || node["up"] != true) continue;
        for (const auto& own : node.value("tables", nlohmann::json::array())) {
          places += own["rows"] == rows && own["copying"].get<std::string>().empty() ? 1 : 0;
        }
      }
      return places == 2;
    });
  }
};

TEST_CASE("a copy never counts beside its origin, stands in for it when asked, and restores it") {
  const ConfiguredFleet fleet("copies = 2\n[table.tt]");
  fleet.import_csv("n4", "only_there", "ts,meter,kw\n2024-01-01 00:00,b,2\n");
  fleet.await_copy(2);
  CHECK_CONTAINS(fleet.run("n2", "gridfold doctor --quick").out, "n4: its gridfold.toml has [table.tt], but");
  CHECK(fleet.sql("n2", kByNode) == "node,n,kw\nn1,1,1\nn4,2,6\n");
  CHECK_CONTAINS(fleet.output("n2", "gridfold status"), "kept by");

  fleet.kill_n4();
  CHECK_CONTAINS(fleet.output("n4", "gridfold check 2>&1; rm lab/n4/store.sqlite*"), "the store is sound: 3 rows");
  CHECK(fleet.run("n2", "gridfold sql 'SELECT count(*) FROM t'").status == 3);
  CHECK(fleet.sql("n2", kByNode, "--partial") == "node,n,kw\nn1,1,1\nn4,2,6\n");
  CHECK(fleet.report()["stand_ins"].contains("n4"));
  CHECK_CONTAINS(fleet.run("n2", "gridfold sql --partial 'SELECT count(*) FROM t' 2>&1").out, "stands in, as of 20");

  CHECK(fleet.sql("n1", "SELECT count(*) AS n FROM only_there", "--partial") == "n\n0\n");
  CHECK(fleet.report()["missing"] == nlohmann::json::array({"n4"}));

  fleet.import_csv("n2", "t", "ts,meter,kw\n2024-01-01 00:15,b,4\n");
  const Finished doubled = fleet.run("n2", "gridfold sql --partial 'SELECT count(*) FROM t'");
  CHECK(doubled.status == 1);
  CHECK_CONTAINS(doubled.err, "n4");
  fleet.output("n2", "gridfold drop t --yes");

  fleet.start_n4();
  CHECK(fleet.sql("n2", kByNode, "--wait 60s") == "node,n,kw\nn1,1,1\nn4,2,6\n");
  fleet.import_csv("n4", "t", "ts,meter,kw\n2024-01-01 00:30,b,8\n");
  fleet.await_copy(3);
  CHECK(fleet.sql("n2", kByNode) == "node,n,kw\nn1,1,1\nn4,3,14\n");

  // A node with partials in its cache is not busy.
  fleet.output("n4", R"(seq 5000 | sed '1i ts,meter,kw
s/.*/2024-01-02 00:00,m&,1/' | gridfold import t -)");
  const std::string count = "gridfold sql --policy local 'SELECT node, max(kw) FROM t GROUP BY 1' 2>&1";
  CHECK_CONTAINS(fleet.output("n2", count + ";" + count), "% cached");
  fleet.import_csv("n4", "t", "ts,meter,kw\n2024-01-03 00:00,b,8\n");
  fleet.await_copy(5004);
}

TEST_CASE("DELETE and DROP TABLE reach every node and its copies, and say what they could not do") {
  const ConfiguredFleet fleet("[all_tables]\ncopies = 2");
  fleet.import_csv("n4", "t", "ts,meter,kw\n2024-01-01 00:00,c,8\n2024-01-01 00:15,c,16\n");
  CHECK(fleet.sql("n2", "DELETE FROM t WHERE meter = 'c' AND ts >= '2024-01-01 00:15'") == "rows_deleted\n1\n");
  CHECK_CONTAINS(fleet.output("n4", "cat lab/n4/audit.log"), "n2: delete from t");
  CHECK(fleet.run("n2", "gridfold sql --local 'DROP TABLE t'").status == 2);
  fleet.await_copy(3);

  fleet.kill_n4();
  CHECK(fleet.sql("n2", "DELETE FROM t WHERE node = 'n3'") == "rows_deleted\n0\n");
  const Finished halted = fleet.run("n2", "gridfold sql \"DELETE FROM t WHERE meter IN ('a', 'c')\"");
  CHECK(halted.status == 3);
  CHECK_CONTAINS(halted.err, "1 row of t deleted; done on n1, n2 and n3\nnot done on n4, which is ");
  CHECK(fleet.sql("n3", kByNode, "--partial") == "node,n,kw\nn4,2,6\n");
  fleet.output("n1", "rm lab/n4/store.sqlite*");
  fleet.start_n4();
  CHECK(fleet.sql("n2", kByNode, "--wait 60s") == "node,n,kw\nn4,2,6\n");

  fleet.kill_n4();
  CHECK(fleet.sql("n2", "DROP TABLE t", "--partial") == "rows_deleted\n0\n");
  fleet.start_n4();
  fleet.await_status("n1", [](const nlohmann::json& seen) {
    return seen["nodes"][3].value("missed_deletions", nlohmann::json()) == nlohmann::json::array({"t"});
  });
  CHECK(fleet.sql("n2", "DROP TABLE t", "--wait 60s") == "rows_deleted\n2\n");
  CHECK(fleet.sql("n2", "DROP TABLE IF EXISTS t") == "rows_deleted\n0\n");
  fleet.import_csv("n4", "t", "ts,feeder,kw\n2024-01-01 00:00,f,32\n");
  CHECK(fleet.sql("n3", "SELECT feeder, kw FROM t") == "feeder,kw\nf,32\n");
  fleet.await_copy(1);
}

TEST_CASE("a table that is never exported gives aggregates, and its rows only on its own node") {
  const ConfiguredFleet fleet("export = \"never\"");
  CHECK(fleet.sql("n2", kByNode) == "node,n,kw\nn1,1,1\nn4,2,6\n");
  for (const char* query : {"SELECT * FROM t", "SELECT meter, ts, sum(kw) FROM t GROUP BY meter, ts"}) {
    const Finished refused = fleet.run("n2", fmt::format("gridfold sql --partial '{}'", query));
    CHECK(refused.status == 1);
    CHECK(refused.out.empty());
    CHECK_CONTAINS(refused.err, "on n4: table t has export = \"never\"");
  }
  CHECK(fleet.sql("n2", "SELECT kw FROM t WHERE node = 'n1'") == "kw\n1\n");
  CHECK(fleet.sql("n4", "SELECT kw FROM t ORDER BY kw") == "kw\n1\n2\n4\n");
}

}  // namespace
}  // namespace gridfold::test
