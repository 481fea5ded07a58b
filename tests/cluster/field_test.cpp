// Trials and first-boot files on a fleet of real processes. tests/package/hosts_test.sh boots those files.
#include "tests/cluster/lab_fleet.hpp"

namespace gridfold::test {
namespace {

TEST_CASE("field: a trial compares policies, and a list of names gets private first-boot files") {
  const LabFleet fleet(2);
  fleet.import_csv("n1", "t", "ts,meter,kw\n2024-01-01 00:00,a,1\n");
  fleet.import_csv("n2", "t", "ts,meter,kw\n2024-01-01 00:00,b,2\n");
  CHECK_CONTAINS(fleet.output("n1", "gridfold trial 'SELECT meter, sum(kw) FROM t GROUP BY 1' --runs 2"),
                 "\nhadoop     2 ");
  CHECK_CONTAINS(fleet.output("n1", "cat trial.html"), "Every run gave the same answer, of 2 rows");
  CHECK(fleet.output("n1", "grep -o '^<tr><td>[a-z]*</td><td>[12]</td><td>same' trial.html | cut -c 9 | tr -d '\\n'") ==
        "flhlhf");
  CHECK(fleet.run("n1", "gridfold trial 'DELETE FROM t'").status == 2);

  const Finished changing = fleet.run("n1", "gridfold trial 'SELECT now() FROM t' --runs 1 --policy local");
  CHECK(changing.status == 1);
  CHECK_CONTAINS(changing.err, "run 1 of local gave another answer");

  const std::string invite = "gridfold invite --names list";
  CHECK(fleet.run("n1", "printf 'a\\nb c\\n' >list; " + invite + " || test -e first-boot").status == 1);
  CHECK(fleet.output("n1", "printf 'a\\nn2\\n' >list; " + invite) == "first-boot/a.yaml\n");
  CHECK(fleet.output("n1", "stat -c %a first-boot first-boot/a.yaml") == "700\n600\n");
  CHECK(fleet.output("n1", "echo b >>list; " + invite + " --valid-for 1s") == "first-boot/b.yaml\n");
  CHECK(fleet.output("n1", "for _ in $(seq 300); do " + invite + " | grep . && break; sleep 0.2; done") ==
        "first-boot/b.yaml\n");
  CHECK_CONTAINS(fleet.run("n1", "gridfold revoke m2").err, "did you mean n2?");
}

}  // namespace
}  // namespace gridfold::test
