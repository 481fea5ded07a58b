// What a fleet of real processes does when some of them die, freeze or come back.
#include <nlohmann/json.hpp>

#include "tests/cluster/lab_fleet.hpp"

namespace gridfold::test {
namespace {

constexpr std::string_view kSum = "SELECT sum(kw) AS kw FROM t";

// Node nK holds the value 2 to the power K - 1, so a sum shows who is in it.
struct PowersOfTwo : LabFleet {
  PowersOfTwo() : LabFleet(4), coordinator(status("n1")["coordinator"]) {
    for (int k = 0; k < 4; ++k) {
      const std::string node = fmt::format("n{}", k + 1);
      import_csv(node, "t", fmt::format("ts,meter,kw\n2024-01-01 00:00,m{},{}\n", k, 1 << k));
      if (node != coordinator) others.push_back(node);
    }
  }

  static std::string sum_without(const std::string& node) {
    return fmt::format("kw\n{}\n", 15 - (1 << (node[1] - '1')));
  }

  void expect_missing(const std::string& asked, const std::string& missing, std::string_view options = "") const {
    const Finished strict = run(asked, fmt::format("gridfold sql {} '{}'", options, kSum));
    CHECK(strict.status == 3);
    CHECK(strict.out.empty());
    CHECK_CONTAINS(strict.err, missing + " is ");
    CHECK(sql(asked, kSum, fmt::format("--partial {}", options)) == sum_without(missing));
    CHECK(report()["missing"] == nlohmann::json{missing});
    CHECK(report()["missing_since"][missing].get<std::string>().ends_with("Z"));
  }

  void expect_whole(const std::string& asked) const {
    await_status(asked, [](const nlohmann::json& seen) {
      return !seen["coordinator"].is_null() &&
             std::ranges::all_of(seen["nodes"], [](const nlohmann::json& node) { return node["up"] == true; });
    });
    CHECK(sql(asked, kSum) == "kw\n15\n");
  }

  std::string coordinator;
  std::vector<std::string> others;
};

}  // namespace

TEST_CASE_FIXTURE(PowersOfTwo, "a killed node is named, and counts again when it returns") {
  output("n1", "gridfold lab kill lab " + others[2]);
  expect_missing(others[0], others[2]);
  CHECK(
      output(others[0], fmt::format("gridfold sql --format csv --wait 5m '{}' & gridfold lab start lab {} >&2; wait $!",
                                    kSum, others[2])) == "kw\n15\n");
  expect_whole(others[0]);
  expect_whole(others[2]);
}

TEST_CASE_FIXTURE(PowersOfTwo, "a frozen node is named after the timeout") {
  expect_whole(others[0]);
  const auto signal = [&](std::string_view name) {
    output("n1", fmt::format("kill -{} $(cat lab/{}/agent.pid)", name, others[2]));
  };
  signal("STOP");
  expect_missing(others[0], others[2], "--timeout 2s");
  signal("CONT");
  expect_whole(others[0]);
}

TEST_CASE_FIXTURE(PowersOfTwo, "another coordinator takes over, and the first returns as an ordinary node") {
  output("n1", "gridfold lab kill lab " + coordinator);
  expect_missing(others[0], coordinator);
  const nlohmann::json successor = status(others[0])["coordinator"];
  CHECK(successor.is_string());
  CHECK(successor != coordinator);

  output("n1", "gridfold lab start lab " + coordinator);
  expect_whole(coordinator);
  CHECK(status(coordinator)["coordinator"] == successor);
}

TEST_CASE_FIXTURE(PowersOfTwo, "a node that is cut off is named, still collects, and answers for itself") {
  const std::string& cut = others[1];
  output("n1", "gridfold lab cut lab " + cut);
  expect_missing(others[0], cut, "--timeout 1s");
  import_csv(cut, "fresh", "ts,meter,kw\n2024-01-01 00:00,m9,5\n");
  CHECK(sql(cut, "SELECT kw FROM fresh", "--local") == "kw\n5\n");
  CHECK(run(others[0], "gridfold sql --timeout 1s 'SELECT kw FROM fresh'").status == 3);

  output("n1", "gridfold lab heal lab " + cut);
  expect_whole(others[0]);
  CHECK(sql(others[0], "SELECT kw FROM fresh") == "kw\n5\n");
}

TEST_CASE_FIXTURE(PowersOfTwo, "a node that restarts before anyone notices is counted once") {
  expect_whole(others[0]);
  for (const std::string& node : {others[1], others[0]}) {
    output("n1", fmt::format("gridfold lab kill lab {0}; gridfold lab start lab {0}", node));
    expect_whole(others[0]);
  }
}

TEST_CASE_FIXTURE(PowersOfTwo, "a job that waits for a node gets the rows of its replacement") {
  CHECK(output("n1", R"sh(
    printf 'ts,meter,kw\n2024-01-01 00:00,m3,8\n' | gridfold import --data new t -
    gridfold lab kill lab n4
    until gridfold status | grep -q '^n4 .*DOWN'; do sleep 0.1; done
    gridfold sql --format csv --wait 2min 'SELECT sum(kw) AS kw FROM t' & job=$!
    sleep 0.5
    gridfold join "$(gridfold invite --role operator)" --data new --replace n4 --dial-out-only
    gridfold agent --data new >agent.log 2>&1 &
    trap "kill -KILL $!" EXIT
    wait $job)sh") == "kw\n15\n");
}

// It holds no rows, so the answer is the same whether it dies before, during or after its part.
TEST_CASE("a job survives the death of a node that was running its tasks") {
  const LabFleet fleet(
      R"(node = [{ name = "n1", cpu_share = 0.01 }, { name = "n2", cpu_share = 0.01 }, { name = "n3", cpu_share = 0.01 }])");
  fleet.output("n2", R"(yes 'one two two three three three' | head -n 1500000 | gridfold import --text words -)");
  const std::string counts = fleet.output("n2", R"(
    gridfold run wordcount words --format csv --partial & job=$!
    sleep 0.7; gridfold lab kill lab n3; wait $job)");
  CHECK(counts == "word,count\nthree,4500000\ntwo,3000000\none,1500000\n");
}

}  // namespace gridfold::test
