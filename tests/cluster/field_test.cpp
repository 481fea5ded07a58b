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

  fleet.output("n1", "cp first-boot/a.yaml card");
  const std::string join = "sed -n 's/^ *secret=//p' card | gridfold join - --data new ";
  CHECK_CONTAINS(fleet.run("n1", join + "--replace n2").err, "only for join --name a");
  CHECK(fleet.run("n1", join + "--check && ! test -e new").status == 0);
  CHECK_CONTAINS(fleet.run("n1", "gridfold invite --withdraw a").err, "are withdrawn");
  CHECK(fleet.run("n1", "test -e first-boot/a.yaml").status != 0);
  CHECK(fleet.run("n1", join + "--name a").status == 1);

  // A metered link gets no copies from a profile, and no trial unasked.
  CHECK_CONTAINS(fleet
                     .run("n1",
                          "gridfold invite | gridfold join - --data new --name c --dial-out-only --profile "
                          "raspberry-pi --monthly-mb 100 && gridfold config check --data new")
                     .err,
                 "no copies by default");
  const Finished unasked = fleet.run("n1", R"sh(gridfold agent --data new 2>/dev/null & trap "kill $!; wait" EXIT
    for _ in $(seq 300); do gridfold status --format json | grep -q allowance && break; sleep 0.1; done
    gridfold trial 'SELECT count(*) FROM t' </dev/null)sh");
  CHECK_CONTAINS(unasked.err, "16 times, uncached, at the cost of the monthly traffic of c; say --yes");

  const std::string check = " new/gridfold.toml; gridfold config check --data new";
  CHECK_CONTAINS(fleet.run("n1", "sed -i 's/^name = .*/name = \"d\"/'" + check).err, "joined as c");
  CHECK_CONTAINS(fleet.run("n1", R"(printf '[source.m]\nkind = "influx"\ntoken_file = "m.token"\n' >>)" + check).err,
                 "cannot read new/m.token");
  CHECK(fleet.run("n1", "mkdir empty; gridfold config check --data empty").status == 0);
}

}  // namespace
}  // namespace gridfold::test
