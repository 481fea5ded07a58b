// The caches of partials, on real agents.
#include <nlohmann/json.hpp>

#include "tests/cluster/lab_fleet.hpp"

namespace gridfold::test {

TEST_CASE("each node answers a repeated query from its cache, and sees a correction") {
  const LabFleet fleet(2);
  for (const std::string_view node : {"n1", "n2"}) {
    std::string file = "ts,meter,kw\n";
    for (int second = 0; second < 3000; ++second) {
      file += fmt::format("2024-01-01 00:{:02}:{:02},{},1\n", second / 60, second % 60, node);
    }
    fleet.import_csv(node, "t", file);
  }
  const auto sum = [&] {
    return fleet.output("n1",
                        "gridfold sql --policy local --format csv --report report.json 'SELECT sum(kw) AS kw FROM t'");
  };
  CHECK(sum() == "kw\n6000\n");
  CHECK(sum() == "kw\n6000\n");
  CHECK(fleet.report()["cached_tasks"] == 2);
  CHECK(fleet.report()["rows_scanned"] == 0);

  fleet.output("n2", R"(printf 'ts,meter,kw\n2024-01-01 00:10:00,n2,5\n' > fix.csv; )"
                     "gridfold import t fix.csv --on-conflict replace");
  CHECK(sum() == "kw\n6004\n");
  CHECK(fleet.report()["cached_rows"] == 3000);
  CHECK(fleet.report()["rows_scanned"] == 3000);
}

}  // namespace gridfold::test
