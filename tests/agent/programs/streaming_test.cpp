// Streaming jobs against the pipeline `cat | mapper | sort | reducer`.
#include <nlohmann/json.hpp>

#include "tests/agent/programs/sandboxed.hpp"
#include "tests/cluster/lab_fleet.hpp"

namespace gridfold::test {
namespace {

// On a node that has the file `hold`, the mapper writes all its output, and then waits for the file to go.
constexpr std::string_view kWordScripts = R"sh(
cat >map.py <<'END'
#!/usr/bin/env python3
import os, sys, time
for line in sys.stdin:
    for word in line.split(): print(f"{word}\t1")
    print("reporter:counter:books,lines,1", file=sys.stderr)
sys.stdout.flush()
while os.path.exists("/programs/hold"): time.sleep(0.01)
END
cat >reduce.py <<'END'
#!/usr/bin/env python3
import itertools, sys
for word, pairs in itertools.groupby((line.split("\t") for line in sys.stdin), lambda pair: pair[0]):
    print(f"{word}\t{sum(int(count) for _, count in pairs)}")
END
umask 022
pipeline() { cat "$@" | /usr/bin/python3 map.py 2>/dev/null | sort | /usr/bin/python3 reduce.py; }
words() { gridfold run stream "$@" --mapper map.py --reducer reduce.py --file map.py --file reduce.py --report report.json; }
)sh";

}  // namespace

TEST_CASE("on four nodes Python scripts give the pipeline's output, and a killed attempt counts for nothing") {
  if (!can_run_programs()) return;
  const LabFleet fleet(4);
  const auto run = [&](std::string_view script) {
    return fleet.run("n1", fmt::format("{}{}{}{}", kPrelude, kBelow, kWordScripts, script));
  };
  const auto succeeds = [&](std::string_view script) {
    const Finished finished = run(script);
    REQUIRE_MESSAGE(finished.status == 0, std::string(script), "\n", finished.out, finished.err);
  };
  succeeds(R"sh(
    for n in 1 2 3 4; do
      awk -v n=$n 'BEGIN { srand(n); for (i = 0; i < 1000; i++) print "é" int(rand() * 900), "w" int(rand() * 50) }' >$n.txt
      gridfold import --data lab/n$n --text books $n.txt
      mkdir lab/n$n/programs
    done
    pipeline ?.txt >expected
    touch lab/n3/programs/hold
    words books --policy local >got & job=$!
    await 'victim=$(below $(cat lab/n3/agent.pid) python3); [ -n "$victim" ]'
    kill -KILL $victim
    rm lab/n3/programs/hold
    wait $job
    cmp got expected)sh");
  CHECK(fleet.report()["counters"] == nlohmann::json{{"books,lines", 4000}, {"gridfold,failed attempts", 1}});

  succeeds("words books --combiner reduce.py --reducers 3 --merge partitioned | sort | cmp - expected");
  CHECK(fleet.report()["counters"] == nlohmann::json{{"books,lines", 4000}});
  succeeds("cat ?.txt >all; gridfold run stream books --mapper cat --reducer NONE | cmp - all");

  // A node that lacks the program fails the job only if it has rows of its own.
  succeeds(R"sh(
    printf '#!/bin/sh\nsleep 0.2; wc -l\n' >lab/n1/programs/count; chmod +x lab/n1/programs/count
    for n in 2 4; do cp lab/n1/programs/count lab/n$n/programs; done
    seq 540000 | gridfold import --data lab/n4 --text numbers --tag file=numbers -
    gridfold run stream numbers --mapper count --threads 1 --report report.json >counts
    [ $(awk '{ sum += $1 } END { print sum }' counts) = 540000 ])sh");
  CHECK(fleet.report()["nodes"][2]["tasks_run"] == 0);
  CHECK(fleet.report()["retries"] == 0);
  CHECK_CONTAINS(run("gridfold run stream books --mapper count").err,
                 "on n3: the mapper needs count, which this node lacks");

  // Nodes do not mix two versions of a program.
  succeeds("cp lab/n1/programs/count lab/n3/programs; echo '# newer' >>lab/n3/programs/count");
  CHECK_CONTAINS(run("gridfold run stream books --mapper 'sh count'").err, "on n3: the mapper count differs from");
  succeeds("mv lab/n1/programs/count .");
  CHECK_CONTAINS(run("gridfold run stream numbers --mapper count").err, "has none to compare it with");

  succeeds(R"sh(
    printf '[table.books]\nexport = "never"\n' >>lab/n4/gridfold.toml
    gridfold lab kill lab n4; gridfold lab start lab n4)sh");
  const Finished refused = run("gridfold run stream books --mapper cat --wait 60s");
  CHECK(refused.out.empty());
  CHECK_CONTAINS(refused.err, R"(on n4: table books has export = "never")");
}

TEST_CASE("a shuffle larger than the memory cap gives the pipeline's output") {
  if (!can_run_programs()) return;
  const OpenMachine machine("[limits]\nmemory_mb = 16\n");
  machine.output_of(R"sh(set -e; export LC_ALL=C
    seq 2000 >numbers.txt; gridfold import --text numbers numbers.txt
    printf %s '{ for (i = 0; i < 100; i++) printf "%d\t%0100d\n", ($1 * 7919 + i * i) % 5003, $1 * i }' >map.awk
    gridfold run stream numbers --mapper 'awk -f map.awk' --reducer cat --file map.awk >got
    awk -f map.awk numbers.txt | sort | cmp - got)sh");
}

TEST_CASE("one task's output travels though it is larger than the memory cap, whole or in shares") {
  if (!can_run_programs()) return;
  const LabFleet fleet(3);
  fleet.output("n1", R"sh(set -e; export LC_ALL=C
    sed -i 's/^memory_mb = .*/memory_mb = 16/' lab/n2/gridfold.toml; grep -q 'memory_mb = 16' lab/n2/gridfold.toml
    gridfold lab kill lab n2; gridfold lab start lab n2
    echo one | gridfold import --data lab/n2 --text seed --tag file=seed -
    noise() { gridfold run stream seed --policy local --wait 60s --mapper "sh -c 'head -c $1 /dev/urandom | base64 -w 200'" $2; }
    noise 18000000 >got; sort -c got; [ $(uniq got | wc -l) = 120000 ]
    noise 4500000 '--merge partitioned --max-network 500MB' >got; sort -c got; [ $(uniq got | wc -l) = 30000 ])sh");
}

TEST_CASE("programs get the lines and the variables that Hadoop gives them") {
  if (!can_run_programs()) return;
  const OpenMachine machine;
  machine.scratch.write("a.txt", "b\tx\ty\nno tab\n\nc\t\n");
  machine.scratch.write("b.txt", "back\\slash\n");
  machine.output_of("gridfold import --text notes a.txt b.txt");
  const auto job = [&](std::string_view words) {
    return machine.output_of(fmt::format("gridfold run stream {}", words));
  };
  CHECK(job("notes --mapper cat") == "\nb\tx\ty\nback\\slash\nc\t\nno tab\n");
  CHECK(job("notes --mapper cat --format csv") == "key,value\n\"\",\nb,x\ty\nback\\slash,\nc,\"\"\nno tab,\n");
  CHECK(job("notes --mapper 'printenv mapreduce_map_input_file WHO' --cmdenv WHO=me --reducers 0") ==
        "a.txt\nme\nb.txt\nme\n");
  CHECK(job("notes --mapper 'wc -l /dev/stdin' --mix-files") == "5 /dev/stdin\n");
  CHECK(job("notes --mapper cat --where false --reducers 2 --reducer 'printenv mapred_task_partition'") == "0\n1\n");
  CHECK(job("notes --mapper 'head -n 1' --columns 'line_number, line'") == "1\tb\\tx\\ty\n1\tback\\\\slash\n");
  CHECK(job("readings --mapper cat --where 'kw > 3' --tz Europe/Berlin") == "2024-01-01T01:00:00+01:00\tm2\t4\tsolo\n");
  CHECK(job("readings --mapper cat --columns 'nullif(kw, 2) * 2, meter'") == "\tm1\n3\tm1\n8\tm2\n");
}

}  // namespace gridfold::test
