// A fleet's answers against those of one machine: DuckDB for SQL, and the Unix tools for word counts.
#include <array>
#include <nlohmann/json.hpp>

#include "tests/cluster/lab_fleet.hpp"

namespace gridfold::test {
namespace {

constexpr std::array kPolicies{"local", "hadoop", "nearest-backlog", "min-min", "flow"};

// The first node is slow, so that its tasks move.
constexpr std::string_view kUnequalFleet = R"(
  node = [{ name = "n1", cpu_share = 0.01, rtt_ms = 2 }, { name = "n2", rtt_ms = 2 },
          { name = "n3", rtt_ms = 10, up_mb_s = 5, down_mb_s = 20 }, { name = "n4", rtt_ms = 4 }]
)";

// Seven decimals hold every value in the files exactly.
constexpr std::string_view kLondonInDuckDb = R"sql(
  CREATE TABLE lcl AS SELECT LCLid AS lclid,
    coalesce(try_cast(tstp AS TIMESTAMP), try_strptime(tstp, '%m/%d/%Y %H:%M')) AS ts,
    trim("energy(kWh/hh)")::DECIMAL(18, 7) AS energy_kwh_hh
  FROM read_csv('households/*.csv', all_varchar = true);
)sql";

std::string counts_by_unix_tools(const LabFleet& fleet, const std::string& files) {
  return fleet.output("n1", "for file in " + files + R"(; do sed '1s/^\xEF\xBB\xBF//' "$file"; echo; done |
    tr -s ' \t\r\f' '\n' | grep -av '^$' | sort | uniq -c | sort -s -k1,1nr | awk 'BEGIN { print "word,count" }
      { word = $2; if (gsub(/"/, "\"\"", word) || word ~ /,/) word = "\"" word "\""; print word "," $1 }')");
}

}  // namespace

TEST_CASE("the London households on four nodes give DuckDB's answers under every policy") {
  const auto households = shared_data("meters/lcl_2013");
  if (!households || !find_program("duckdb")) return;
  const LabFleet fleet(kUnequalFleet);
  fleet.output("n1", fmt::format("ln -s {} households", shell_quoted(households->native())) + R"(
    n=0; for file in households/*.csv; do gridfold import --data lab/n$((n % 4 + 1)) lcl "$file"; n=$((n + 1)); done)");

  const auto by_duckdb = [&](std::string_view columns, std::string_view query) {
    const std::string sql = fmt::format("{} SELECT {} FROM ({})", kLondonInDuckDb, columns, query);
    return fleet.output("n1", "duckdb -csv -c " + shell_quoted(sql));
  };
  constexpr std::string_view kDaily =
      "SELECT lclid, date_trunc('day', ts) AS t, sum(energy_kwh_hh) AS kwh FROM lcl GROUP BY 1, 2 ORDER BY 1, 2";
  constexpr std::string_view kPeak =
      "SELECT ts AS t, sum(energy_kwh_hh) AS kwh FROM lcl GROUP BY 1 ORDER BY 2 DESC LIMIT 1";
  const std::string spelling =
      "strftime(t, '%Y-%m-%dT%H:%M:%SZ') AS t, regexp_replace(kwh::DOUBLE::VARCHAR, '[.]0$', '') AS kwh";
  const std::string daily = by_duckdb("lclid, " + spelling, kDaily);
  const std::string peak = by_duckdb(spelling, kPeak);
  REQUIRE(std::ranges::count(daily, '\n') > 7000);

  for (std::size_t i = 0; i < kPolicies.size(); ++i) {
    const std::string node = fmt::format("n{}", i % 4 + 1);
    const std::string policy = fmt::format("--policy {}", kPolicies[i]);
    CAPTURE(policy);
    CHECK((fleet.sql(node, kDaily, policy) == daily));
    CHECK(fleet.sql(node, kPeak, policy) == peak);
    CHECK(fleet.report()["rows_scanned"] == 365'561);
  }
}

TEST_CASE("two books give the counts of tr, sort and uniq") {
  const auto books = shared_data("text");
  if (!books) return;
  const LabFleet fleet(kUnequalFleet);
  fleet.output("n1", fmt::format("ln -s {} text", shell_quoted(books->native())) + R"(
    gridfold import --data lab/n1 --text books text/hongloumeng.txt
    gridfold import --data lab/n3 --text books text/moby_dick.txt)");
  const std::string expected = counts_by_unix_tools(fleet, "text/hongloumeng.txt text/moby_dick.txt");
  REQUIRE(std::ranges::count(expected, '\n') > 30'000);
  for (const std::string policy : kPolicies) {
    CAPTURE(policy);
    CHECK((fleet.output("n2", "gridfold run wordcount books --format csv --policy " + policy) == expected));
  }
}

TEST_CASE("a slow node's tasks run elsewhere, and the answer stays the same") {
  const LabFleet fleet(kUnequalFleet);
  fleet.output("n1", R"(
    awk 'BEGIN { for (i = 0; i < 2500000; i++) printf "w%d%s", int(rand() * rand() * 5000), i % 12 ? " " : "\n" }' >words
    gridfold import --text words words)");
  const std::string expected = counts_by_unix_tools(fleet, "words");
  for (const std::string policy : kPolicies) {
    CAPTURE(policy);
    const std::string command = "gridfold run wordcount words --format csv --report report.json --policy " + policy;
    CHECK((fleet.output("n2", command) == expected));
    const nlohmann::json report = fleet.report();
    const int held = report["nodes"][0]["tasks_held"];
    const int run = report["nodes"][0]["tasks_run"];
    CHECK((policy == "local" ? run == held : run < held / 2));
    CHECK(report["locality"] == doctest::Approx(1.0 * run / held));
    CHECK((report["moved_mb"] > 0) == (policy != "local"));
    // A loser's input counts whole, though its transfer may have been cut short.
    if (report["backups"] == 0) CHECK(report["network_bytes"] > report["moved_bytes"]);
  }
}

TEST_CASE("a task on a stalled node is backed up, and its node's output is not counted as well") {
  // The cap makes the one task rest for 500 times its CPU time, on a machine of any speed.
  const LabFleet fleet(R"(node = [{ name = "n1" }, { name = "n2", cpu_share = 0.002 }])");
  fleet.output("n2", "seq 120000 >words; gridfold import --text words words");
  const std::string command = "gridfold run wordcount words --format csv --report report.json --policy hadoop";
  CHECK((fleet.output("n1", command) == counts_by_unix_tools(fleet, "words")));
  CHECK(fleet.report()["backups"] >= 1);
}

TEST_CASE("a holder backs up a task whose input would take minutes to arrive, and the answer stays the same") {
  const LabFleet fleet(R"(node = [{ name = "n1", cpu_share = 0.1 }, { name = "n2", down_mb_s = 0.005 }])");
  fleet.output("n1", R"(
    awk 'BEGIN { for (i = 0; i < 1000000; i++) printf "w%d%s", int(rand() * 5000), i % 12 ? " " : "\n" }' >words
    gridfold import --text words words)");
  const std::string command = "gridfold run wordcount words --format csv --report report.json --policy hadoop";
  CHECK((fleet.output("n1", command) == counts_by_unix_tools(fleet, "words")));
  CHECK(fleet.report()["locality"] == 1);
}

TEST_CASE("a job keeps under --max-network, or fails") {
  const LabFleet fleet(kUnequalFleet);
  fleet.output("n1", R"(
    awk 'BEGIN { for (i = 0; i < 2500000; i++) printf "w%d%s", int(rand() * rand() * 5000), i % 12 ? " " : "\n" }' >words
    gridfold import --text words words)");
  const std::string command = "gridfold run wordcount words --format csv --report report.json --max-network ";
  const std::string expected = counts_by_unix_tools(fleet, "words");
  for (const std::string policy : {"flow", "hadoop"}) {
    CHECK((fleet.output("n2", fmt::format("{} 3MB --policy {}", command, policy)) == expected));
    CHECK(fleet.report()["network_bytes"] <= 3e6);
  }
  const Finished refused = fleet.run("n2", command + "5kB");
  CHECK(refused.status == 1);
  CHECK(refused.out.empty());
  CHECK_CONTAINS(refused.err, "more than --max-network allows");
}

TEST_CASE("every empty task runs once") {
  const LabFleet fleet(3);
  CHECK(fleet.output("n2", "gridfold run empty 2000 --format csv") == "tasks\n6000\n");
  CHECK(fleet.output("n2", "gridfold run empty 0 --format csv") == "tasks\n0\n");
  CHECK(fleet.run("n2", "gridfold run empty many").status == 2);
}

TEST_CASE("the next query at any node sees a new table, new rows and a new column") {
  const LabFleet fleet(3);
  fleet.import_csv("n2", "t", "ts,meter,kw\n2024-01-01 00:00,a,10\n2024-01-01 01:00,a,2\n");
  CHECK(fleet.sql("n1", "SELECT sum(kw) AS kw FROM t") == "kw\n12\n");
  fleet.import_csv("n3", "t", "ts,meter,kw,volts\n2024-01-01 00:00,b,1,230\n2024-01-01 01:00,b,8,231\n");
  CHECK(fleet.sql("n1", "SELECT * FROM t WHERE kw < 5") ==
        "ts,meter,kw,volts,node\n2024-01-01T01:00:00Z,a,2,,n2\n2024-01-01T00:00:00Z,b,1,230,n3\n");
  CHECK(fleet.sql("n2", "SELECT sum(kw) AS peak FROM t GROUP BY ts ORDER BY 1 DESC LIMIT 1") == "peak\n11\n");
  CHECK(fleet.sql("n2", "SELECT sum(kw) AS kw FROM t", "--local") == "kw\n12\n");
}

TEST_CASE("a table's zone is the same on every node") {
  const LabFleet fleet(2);
  fleet.output("n1", "printf 'ts,meter,kw\\n2024-07-01 12:00,a,1\\n' | gridfold import --tz Europe/Berlin t -");
  fleet.import_csv("n2", "t", "ts,meter,kw\n2024-07-01 12:00,b,2\n");
  CHECK(fleet.sql("n2", "SELECT ts, sum(kw) AS kw FROM t GROUP BY ts") == "ts,kw\n2024-07-01T12:00:00+02:00,3\n");
}

TEST_CASE("a file that shares no column with the fleet's table is refused on a node that lacks the table") {
  const LabFleet fleet(2);
  fleet.import_csv("n1", "t", "ts,meter,kwh\n2024-07-01 12:00,a,1\n");
  const Finished refused = fleet.run("n2", "printf 'ts,meter,energy\\n2024-07-01 12:00,b,7\\n' | gridfold import t -");
  CHECK_CONTAINS(refused.err, "--rename energy=kwh");
}

}  // namespace gridfold::test
