// Backups, damage, retention and interruption, as a user meets them.
#include "tests/tools/cli/machine.hpp"

namespace gridfold::test {
namespace {

struct FilledMachine : Machine {
  FilledMachine() { output_of("gridfold import readings good.csv"); }

  // The meter's id stands in the clear in the split's columns.
  void damage_a_split() const {
    scratch.write("odd.csv",
                  "ts,meter,kw\n2025-01-01 00:00,m1,1\n2025-01-01 00:00,m55555,2\n2025-01-01 00:00,m7777777,3\n");
    output_of("gridfold import readings odd.csv");
    std::string store = read_file(scratch.path() / "node/store.sqlite");
    for (std::size_t place = 0; (place = store.find("m55555")) != std::string::npos;) store[place] = 'n';
    scratch.write("node/store.sqlite", store);
  }
};

TEST_CASE_FIXTURE(FilledMachine,
                  "a backup made while the agent runs is private, and restores settings and rows elsewhere") {
  scratch.write("node/gridfold.toml", "name = 'sub12'\n");
  CHECK(
      output_of(
          "start_agent; gridfold import readings more.csv; gridfold backup monday; stat -c %a monday; ls -d monday*") ==
      "600\nmonday\n");
  const Finished restored = run("gridfold restore monday --data other");
  CHECK_CONTAINS(restored.err, "readings: 4 rows\n  what it took in after 20");
  CHECK(output_of("gridfold sql --data other --format csv 'SELECT node, sum(kw) AS kw FROM readings GROUP BY 1'") ==
        "node,kw\nsub12,17.5\n");
  output_of(
      "sed s/01-02/01-05/ more.csv | gridfold import --data other readings -; gridfold backup --data other tuesday");

  refuses("gridfold backup monday", 1, "monday exists");
  refuses("gridfold restore monday", 1, "a restore overwrites nothing");
  refuses("gridfold restore good.csv --data third", 1, "good.csv is damaged, or was not made by gridfold backup");
  refuses("gridfold restore other/store.sqlite --data third", 1, "was not made by gridfold backup");
  refuses("head -c 20000 monday >cut; gridfold restore cut --data third", 1, "cut is damaged");
  CHECK_FALSE(has("third"));
}

TEST_CASE_FIXTURE(FilledMachine,
                  "a damaged split is named by a query, by check and in the status, and can be given up") {
  damage_a_split();
  constexpr std::string_view kNamed = "has a damaged split: 3 rows, from 2025-01-01T00:00:00Z to 2025-01-01T00:00:00Z";
  refuses(kSum, 1, kNamed);
  const Finished checked = run("gridfold check");
  CHECK(checked.status == 1);
  CHECK_CONTAINS(checked.err, kNamed);
  CHECK_CONTAINS(run("gridfold backup monday").err, kNamed);
  CHECK_CONTAINS(output_of("start_agent; gridfold check; gridfold status --format json"), kNamed);
  CHECK(output_of(fmt::format("start_agent; gridfold check --discard && {}", kSum)) == kStored);
}

TEST_CASE_FIXTURE(FilledMachine, "a damaged file stops the agent with a way forward, and salvage keeps the old file") {
  output_of("dd if=/dev/zero of=node/store.sqlite bs=4096 seek=2 count=1 conv=notrunc");
  refuses("gridfold agent", 1, "run gridfold salvage");
  CHECK_CONTAINS(run("gridfold salvage").err, "readings: 3 rows kept");
  CHECK(output_of(fmt::format("gridfold check && {}", kSum)) == kStored);
  CHECK(has("node/damaged.sqlite"));
  refuses("gridfold salvage", 1, "left from an earlier salvage");
}

TEST_CASE_FIXTURE(FilledMachine, "an agent deletes by keep_days, and not by a clock that has leapt ahead") {
  output_of(
      R"sh(printf 'ts,meter,kw\n%s,m1,100\n2099-01-01 00:00:00,m1,9\n' "$(date -u '+%F %T')" | gridfold import readings -)sh");
  scratch.write("node/gridfold.toml", "[table.readings]\nkeep_days = 30\n");
  const std::string script = "start_agent; await 'sum | grep -q ^2,109$'";
  const std::string sum = fmt::format("sum() {{ {}; }}\n", kSum);
  output_of(sum + script);

  const std::string leapt = sum + R"sh(
    real=$(command -v gridfold); library=')sh" SHIFTED_CLOCK R"sh('
    gridfold() { LD_PRELOAD=$library SHIFT_DAYS=18000 exec "$real" "$@"; }
    start_agent; unset -f gridfold
    await 'grep -q "leapt ahead" agent.log'; gridfold check; sum
    gridfold check --trust-clock && sum)sh";
  CHECK(output_of(leapt) == "n,kw\n2,109\nn,kw\n1,9\n");
}

TEST_CASE_FIXTURE(FilledMachine, "DELETE and DROP TABLE work on a folder with no agent") {
  CHECK(output_of("gridfold sql --format csv \"DELETE FROM readings WHERE meter = 'm2'\"") == "rows_deleted\n1\n");
  CHECK(output_of(kSum) == "n,kw\n2,3.5\n");
  refuses("gridfold sql 'DROP TABLE reading'", 1, "there is no table reading; did you mean readings?");
  CHECK_CONTAINS(run("gridfold sql 'DELETE FROM readings WHERE false'").err, "done on 1 node in ");
  CHECK(output_of("gridfold sql --format csv 'drop table Readings'") == "rows_deleted\n2\n");
  refuses(kSum, 1, "there is no table readings");
}

// The file was made by the first release, and must never be made again. It has a split, a log and a table of text.
TEST_CASE_FIXTURE(Machine, "a backup in format 1 restores, answers and takes writes") {
  output_of("gzip -dc " + shell_quoted(FORMAT_1_BACKUP) + " >old; gridfold restore old && gridfold check");
  CHECK(output_of("gridfold sql --format csv 'SELECT * FROM readings ORDER BY ts, meter'") ==
        "ts,meter,kw,pulses,status,node\n"
        "2024-01-01T00:00:00Z,m1,1.5,7,ok,sub12\n"
        "2024-01-01T00:00:00Z,m2,0.1234567890123456,9,,sub12\n"
        "2024-01-01T00:30:00Z,m1,-2.25,,est,sub12\n"
        "2024-01-02T00:00:00Z,m1,10,,,sub12\n");
  CHECK(output_of("gridfold sql --format csv 'SELECT line FROM notes ORDER BY line_number'") ==
        "line\nto be\nor not\n");
  CHECK_CONTAINS(
      run("printf 'ts,meter,kw\\n2024-01-02T00:00Z,m1,10\\n2024-01-03T00:00Z,m1,1\\n' | gridfold import readings -")
          .err,
      "1 row added to readings, 1 already there");
}

TEST_CASE_FIXTURE(Machine, "Ctrl-C in a first import leaves no folder") {
  // A script's background commands ignore SIGINT until they catch it, so sending it again is harmless.
  CHECK(output_of(R"sh(
    mkfifo pipe; gridfold import readings pipe & import=$!
    await 'test -d node'; await 'kill -INT $import; ! test -d node'; wait $import; echo $?)sh") == "130\n");
}

}  // namespace
}  // namespace gridfold::test
