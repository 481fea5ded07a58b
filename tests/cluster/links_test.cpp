// Fleets with nodes that cannot be dialled, or that pay for their bytes.
#include <nlohmann/json.hpp>

#include "tests/cluster/lab_fleet.hpp"

namespace gridfold::test {
namespace {

using Json = nlohmann::json;

Json node_in(const Json& status, std::string_view name) {
  for (const Json& node : status["nodes"]) {
    if (node["name"] == name) return node;
  }
  return {};
}

}  // namespace

TEST_CASE("nodes that cannot be dialled hold, take and ask, also after their relay has died") {
  const LabFleet fleet(
      R"(node = [{ name = "a", dial_out_only = true, cpu_share = 0.002 }, { name = "b", dial_out_only = true },
                                  { name = "n1" }, { name = "n2" }, { name = "n3" }])");
  fleet.output("a", "echo a b | gridfold import --text t -");
  fleet.output("b", "echo b | gridfold import --text t -");
  const std::string count = "gridfold run wordcount t --format csv --wait 2m";
  for (const char* owner : {"a", "b", "n2"}) CHECK(fleet.output(owner, count) == "word,count\nb,2\na,1\n");
  const Json status = fleet.status("a");
  CHECK(node_in(status, "a")["voter"] == false);
  CHECK(node_in(status, "a")["address"] == "");

  // The cap makes a's one task rest for 500 times its CPU time, so another node takes it.
  fleet.output("a", "yes word | head -n 300000 | gridfold import --text long -");
  CHECK(fleet.output("b", "gridfold run wordcount long --format csv --wait 2m --policy hadoop --report report.json") ==
        "word,count\nword,300000\n");
  CHECK(fleet.report()["locality"] < 1);

  fleet.output("b", "echo b | gridfold import --text u -");
  const Json relay = fleet.status("b")["coordinator"];
  fleet.output("b", "gridfold lab kill lab " + (relay.is_string() ? relay.get<std::string>() : "n1"));
  fleet.await_status("a", [&](const Json& seen) {
    return seen["coordinator"].is_string() && seen["coordinator"] != relay && node_in(seen, "b")["up"] == true;
  });
  CHECK(fleet.output("a", "gridfold run wordcount u --format csv --partial") == "word,count\nb,1\n");
}

TEST_CASE("a metered node is missed when it dies, and at its cap says why it takes no part") {
  const LabFleet fleet(2);
  fleet.import_csv("n1", "t", "ts,meter,kw\n2024-01-01 00:00,m1,1\n");
  fleet.import_csv("n2", "t", "ts,meter,kw\n2024-01-01 00:00,m2,2\n");
  const std::string sum = "SELECT sum(kw) AS kw FROM t";
  fleet.output("n1", R"(gridfold lab kill lab n2
    sed -i '/^\[network\]/a monthly_mb = 50' lab/n2/gridfold.toml
    gridfold lab start lab n2)");
  fleet.await_status("n1", [](const Json& seen) { return node_in(seen, "n2").contains("allowance"); });
  CHECK(fleet.sql("n1", sum, "--wait 2m") == "kw\n3\n");
  CHECK_CONTAINS(fleet.output("n1", "gridfold status"), "n2: metered, ");

  fleet.output("n1", "gridfold lab kill lab n2");
  CHECK(fleet.run("n1", fmt::format("gridfold sql --timeout 1s '{}'", sum)).status == 3);
  fleet.output("n1", "echo 2999 1 50000000 >lab/n2/traffic; gridfold lab start lab n2");
  fleet.await_status("n1", [](const Json& seen) { return node_in(seen, "n2")["allowance"]["exhausted"] == true; });
  for (const auto& [owner, status] : {std::pair("n1", 3), {"n2", 1}}) {
    const Finished refused = fleet.run(owner, fmt::format("gridfold sql '{}'", sum));
    CHECK(refused.status == status);
    CHECK_CONTAINS(refused.err, "higher monthly_mb");
  }
  CHECK(fleet.sql("n1", sum, "--partial") == "kw\n1\n");
  CHECK(fleet.sql("n2", sum, "--local") == "kw\n2\n");
}

}  // namespace gridfold::test
