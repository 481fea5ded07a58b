// Standing jobs on a fleet of real processes.
#include <fmt/chrono.h>

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>
#include <thread>

#include "tests/cluster/lab_fleet.hpp"

namespace gridfold::test {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kSums = "SELECT date_trunc('second', ts) AS ts, feeder, sum(kw) AS kw FROM t GROUP BY 1, 2";

std::string stamp_of(std::time_t time) { return fmt::format("{:%FT%TZ}", fmt::gmtime(time)); }

void await_truth(const std::function<bool()>& holds, const std::function<std::string()>& describe) {
  const auto deadline = std::chrono::steady_clock::now() + 120s;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) FAIL(describe());
    std::this_thread::sleep_for(100ms);
  }
}

struct StandingFleet : LabFleet {
  using LabFleet::LabFleet;

  // Commands may meet an election, and are then given again.
  std::string patiently(std::string_view node, const std::string& script) const {
    Finished last;
    await_truth([&] { return (last = run(node, script)).status == 0; }, [&] { return script + '\n' + last.err; });
    return last.out;
  }

  void add(const std::string& name, std::string_view options, std::string_view query) const {
    patiently("n1",
              fmt::format("gridfold standing add {0} --into {0} {1} {2} || gridfold standing list | grep '^ *{0} '",
                          name, options, shell_quoted(query)));
  }

  [[nodiscard]] nlohmann::json newest_job() const {
    return nlohmann::json::parse(patiently("n1", "gridfold standing list --format json"))["jobs"].back();
  }

  // Empty after an error, which may be for a missing node but never for a reading on two.
  [[nodiscard]] std::string answer(std::string_view node, std::string_view query, std::string_view options = "") const {
    const Finished asked = run(node, fmt::format("gridfold sql --format csv {} {}", options, shell_quoted(query)));
    REQUIRE_MESSAGE(asked.err.find("two nodes") == std::string::npos, asked.err);
    return asked.out;
  }

  void await_answer(std::string_view node, const std::string& query, std::string_view wanted,
                    std::string_view options = "") const {
    await_truth([&] { return answer(node, query, options) == wanted; },
                [&] {
                  return fmt::format("{}\n{}wanted\n{}{}", query, answer(node, query, options), wanted,
                                     run(node, "gridfold standing list").out);
                });
  }

  // A reading for each second from just before the test.
  void import_seconds(std::string_view node, std::string_view meter, int kw) const {
    std::string csv = "ts,meter,feeder,kw\n";
    for (std::time_t time = began; time < began + 900; ++time) {
      csv += fmt::format("{},{},f{},{}\n", stamp_of(time), meter, kw % 2, kw);
    }
    import_csv(node, "t", csv, "--key meter");
  }

  void await_equal(std::string_view table, std::time_t from, std::time_t until) const {
    const std::string rest =
        fmt::format("WHERE ts >= '{}' AND ts < '{}' ORDER BY 1, 2", stamp_of(from), stamp_of(until));
    const std::string once = sql("n2", fmt::format("SELECT * FROM ({}) s {}", kSums, rest), "--wait 120s");
    REQUIRE(std::ranges::count(once, '\n') == 1 + 2 * (until - from));
    await_answer("n3", fmt::format("SELECT ts, feeder, kw FROM {} {}", table, rest), once);
  }

  // True once a job has run to its end on each host of its plan. On a machine that stalls, a turn may be missed.
  [[nodiscard]] bool sees_hand_overs(int seconds) const {
    const std::string name = fmt::format("brief{}", seconds);
    const std::time_t from = std::time(nullptr);
    add(name,
        fmt::format("--every 1s --cores 0.1 --method prepartition:k=2 --from {} --until {}", stamp_of(from),
                    stamp_of(from + seconds)),
        kSums);
    await_equal(name, from, from + seconds);
    const nlohmann::json plan = newest_job()["plan"];
    const std::string hosts = sql("n2", "SELECT DISTINCT node FROM " + name, "--wait 120s");
    return plan.size() > 1 && std::ranges::all_of(plan, [&](const nlohmann::json& turn) {
             return hosts.find(turn["node"].get<std::string>()) != std::string::npos;
           });
  }

  // Kills a node until a period lacks it. It returns with rows for periods that were complete without them.
  void lose(const std::string& victim, int late_kw) const {
    const std::string witness = victim == "n4" ? "n3" : "n4";
    output(witness, "gridfold lab kill lab " + victim);
    await_answer(witness, fmt::format("SELECT count(*) > 0 AS lacks FROM live_periods WHERE missing = '{}'", victim),
                 "lacks\ntrue\n", "--partial");
    output(witness, "gridfold lab start lab " + victim);
    import_seconds(victim, fmt::format("late{}", late_kw), late_kw);
    await_answer(witness, "SELECT count(*) AS n FROM live_periods WHERE NOT complete", "n\n0\n");
  }

  const std::time_t began = std::time(nullptr) - 4;
};

TEST_CASE("through hand-overs, a killed host, a killed coordinator and late rows, results equal one query over all") {
  const StandingFleet fleet(4);
  for (int node = 1; node <= 4; ++node) fleet.import_seconds(fmt::format("n{}", node), fmt::format("m{}", node), node);
  for (int seconds = 5; !fleet.sees_hand_overs(seconds); seconds *= 2) REQUIRE(seconds < 80);

  fleet.add("live", "--every 1s --from " + stamp_of(fleet.began), kSums);
  fleet.await_equal("live", fleet.began, fleet.began + 4);
  fleet.patiently("n1", "gridfold status --format json | jq -e '[.nodes[].keeps[]?.table] | index(\"live\")'");
  fleet.lose(fleet.newest_job()["host"], 10);
  nlohmann::json coordinator;
  await_truth([&] { return !(coordinator = fleet.status("n1")["coordinator"]).is_null(); },
              [] { return "no coordinator"; });
  fleet.lose(coordinator, 21);
  fleet.await_equal("live", fleet.began, std::time(nullptr));
  fleet.await_answer("n1", "SELECT count(*) = count(DISTINCT ts) AS once FROM live_periods", "once\ntrue\n");
}

TEST_CASE("a standing job follows a zone's days, loses rows in a redo, and is refused with the reason") {
  const StandingFleet fleet(1);
  fleet.output("n1",
               "printf 'ts,meter,kw\\n2024-03-30 23:30,a,1\\n2024-03-31 00:00,a,2\\n2024-03-31 23:30,b,4\\n2024-04-01 "
               "00:00,b,8\\n' > d.csv\n"
               "gridfold import t d.csv --tz Europe/Berlin");
  const std::string query = "'SELECT meter, sum(kw) AS kw FROM t GROUP BY meter HAVING sum(kw) < 9'";
  const std::string add = "gridfold standing add --every 1d --from 2024-03-30 --until 2024-04-02 ";
  fleet.output("n1", add + "days --into days " + query);
  const std::string all = "SELECT ts, meter, kw FROM days ORDER BY 1, 2";
  const std::string kept = "ts,meter,kw\n2024-03-30T00:00:00+01:00,a,1\n2024-03-31T00:00:00+01:00,a,2\n";
  const std::string last = "2024-04-01T00:00:00+02:00,b,8\n";
  fleet.await_answer("n1", all, kept + "2024-03-31T00:00:00+01:00,b,4\n" + last);
  CHECK_CONTAINS(fleet.output("n1", "gridfold standing list"), "core-hours reserved");

  const auto refusal = [&](const std::string& command) { return fleet.run("n1", command).err; };
  CHECK_CONTAINS(refusal(add + "days --into other " + query), "already");
  CHECK_CONTAINS(refusal(add + "x --into t " + query), "cannot read the table that it writes");
  CHECK_CONTAINS(refusal(add + "x --into x 'DROP TABLE t'"), "only reads");
  CHECK_CONTAINS(refusal(add + "x --into x 'SELECT node FROM t'"), "rename it");
  CHECK_CONTAINS(refusal("gridfold standing add x --every 1h --into x --cores 1000 " + query), "x needs 1000 cores");
  CHECK_CONTAINS(refusal("gridfold import days d.csv"), "results");

  fleet.output("n1", "gridfold standing remove days");
  fleet.import_csv("n1", "t", "ts,meter,kw\n2024-03-31 12:00,b,16\n");
  CHECK_CONTAINS(refusal(add + "days --into days 'SELECT meter, max(kw) AS kw FROM t GROUP BY meter'"),
                 "left from another job");
  fleet.output("n1", add + "days --into days " + query);
  fleet.await_answer("n1", all, kept + last);

  fleet.sql("n1", "DELETE FROM t WHERE ts >= '2024-04-01'");
  CHECK(fleet.sql("n1", all) == kept + last);
  fleet.sql("n1", "DELETE FROM days_periods WHERE ts >= '2024-04-01'");
  fleet.await_answer("n1", "SELECT count(*) AS n FROM days_periods", "n\n3\n");
  CHECK(fleet.sql("n1", all) == kept);
}

TEST_CASE("a job that is added again leaves no hole, makes lost rows again, and is followed by one that reads it") {
  const StandingFleet fleet(1);
  fleet.import_seconds("n1", "a", 1);
  const std::string small = "SELECT meter, sum(kw) AS kw FROM t GROUP BY 1 HAVING sum(kw) < 5";
  const std::string from = " --from " + stamp_of(fleet.began);
  const std::string early = fmt::format(" WHERE ts < '{}'", stamp_of(fleet.began + 3));
  fleet.add("small", "--every 1s --until " + stamp_of(fleet.began + 1) + from, small);
  fleet.await_answer("n1", "SELECT count(*) AS n FROM small", "n\n1\n");
  fleet.output("n1", "gridfold standing remove small");
  fleet.add("small", "--every 1s", small);
  fleet.await_answer("n1", "SELECT count(*) AS n FROM small" + early, "n\n3\n");

  fleet.sql("n1", "DELETE FROM small" + early);
  fleet.await_answer("n1", "SELECT count(*) AS n FROM small" + early, "n\n3\n");

  fleet.add("tally", "--every 1s" + from, "SELECT count(*) AS meters FROM small");
  fleet.await_answer("n1", "SELECT sum(meters) AS n FROM tally" + early, "n\n3\n");
  fleet.import_csv("n1", "t", fmt::format("ts,meter,feeder,kw\n{},a,f1,9\n", stamp_of(fleet.began)),
                   "--on-conflict replace");
  fleet.await_answer("n1", "SELECT sum(meters) AS n FROM tally" + early, "n\n2\n");
}

TEST_CASE("with an overlap, the periods' increases are those of one query over all") {
  const StandingFleet fleet(1);
  fleet.import_csv(
      "n1", "t",
      "ts,meter,kwh\n2024-01-01 00:00,a,1\n2024-01-01 00:40,a,3\n2024-01-01 01:20,a,7\n2024-01-01 02:00,a,15\n");
  const std::string query =
      "SELECT date_trunc('hour', ts) AS ts, meter, delta(counter_agg(ts, kwh)) AS kwh FROM t GROUP BY 1, 2";
  fleet.output(
      "n1",
      "gridfold standing add use --every 1h --overlap 1h --from 2024-01-01 --until '2024-01-01 03:00' --into uses " +
          shell_quoted(query));
  fleet.await_answer("n1", "SELECT ts, meter, kwh FROM uses ORDER BY 1", fleet.sql("n1", query + " ORDER BY 1"));

  const auto add = [&](const std::string& words) {
    return fleet.run("n1", "gridfold standing add x --every 1h --into x " + words);
  };
  CHECK_CONTAINS(add("--overlap 1h 'SELECT sum(kwh) AS kwh FROM t'").err, "also count its neighbours' readings");
  CHECK_CONTAINS(add(R"("SELECT sum(kwh) AS kwh FROM t WHERE ts >= now() - INTERVAL '2 hours'")").err, "reaches back");
  CHECK(add(R"("SELECT sum(kwh) AS kwh FROM t WHERE ts >= '2020-01-01'")").status == 0);
}

}  // namespace
}  // namespace gridfold::test
