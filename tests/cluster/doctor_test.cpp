// gridfold doctor on real agents.
#include <nlohmann/json.hpp>

#include "tests/cluster/lab_fleet.hpp"

namespace gridfold::test {

TEST_CASE("the doctor names the nodes with implausible stamps and silent series, and no meter that moved") {
  const LabFleet fleet(3);
  // Each prints a meter's readings, one a minute, from so many minutes ago to so many.
  fleet.output("n1", R"sh(
    now=$(date +%s)
    series() { seq $((now - $2 * 60)) 60 $((now - $3 * 60)) | sed 's/^/@/' | date -u -f - "+%FT%TZ,$1,1"; }
    take() { { echo ts,meter,kw; cat; } >rows.csv; gridfold import --data "lab/$1" t rows.csv; }
    { series steady 300 0; series moved 300 200; } | take n1
    { series stopped 300 120; echo 1970-01-01T00:00:05Z,steady,1; } | take n2
    { series moved 199 0; echo 2099-01-01T00:00:00Z,stopped,9; } | take n3
  )sh");
  fleet.await_status("n1", [](const nlohmann::json& status) { return !status["nodes"][2]["tables"].empty(); });

  const Finished finished = fleet.run("n1", "gridfold doctor --format json");
  CHECK(finished.status == 1);
  std::string said;
  const nlohmann::json report = nlohmann::json::parse(finished.out);
  for (const nlohmann::json& finding : report["findings"]) {
    if (finding["check"] != "timestamps" && finding["check"] != "silence" && finding["check"] != "queries") continue;
    CHECK(finding["severity"] == "problem");
    said += fmt::format("{}: {}\n", finding["node"].dump(), finding["message"].get<std::string>());
  }
  CHECK(std::ranges::count(said, '\n') == 3);
  CHECK_CONTAINS(said, R"("n2": table t has 1 reading stamped long ago, at 1970-01-01T00:00:05Z)");
  CHECK_CONTAINS(said, R"("n3": table t has 1 reading stamped in the future, at 2099-01-01T00:00:00Z)");
  CHECK_CONTAINS(said, R"("n2": series of table t have fallen silent: stopped since)");
}

TEST_CASE("the doctor names a node whose clock is wrong") {
  const LabFleet fleet(2);
  const std::string said = fleet.output("n1", "library=" + shell_quoted(SHIFTED_CLOCK) + R"sh(
    gridfold join "$(gridfold invite)" --data late --name late --dial-out-only
    LD_PRELOAD=$library SHIFT_DAYS=-3 gridfold agent --data late >agent.log 2>&1 &
    trap "kill -KILL $!" EXIT
    for _ in $(seq 600); do gridfold doctor --quick | grep 'late: its clock' && exit; sleep 0.1; done
  )sh");
  CHECK_CONTAINS(said, "late: its clock is 3 days behind");
}

}  // namespace gridfold::test
