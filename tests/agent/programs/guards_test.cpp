// What a node refuses to run, and what becomes of programs that misbehave.
#include <chrono>

#include "tests/agent/programs/sandboxed.hpp"

namespace gridfold::test {

TEST_CASE("by default a node runs only what is in its programs folder, and nothing without a sandbox") {
  if (!can_run_programs()) return;
  const Machine machine;
  machine.output_of(
      "gridfold import readings good.csv; mkdir -m 755 node/programs; echo 'wc -l' >node/programs/count.sh; "
      "chmod 644 node/programs/count.sh");
  const std::string run = "gridfold run stream readings ";
  CHECK(machine.output_of(run + "--mapper 'sh ./count.sh'") == "3\n");
  for (const char* mapper : {"cat", "/usr/bin/cat", "../../good.csv", "'find count.sh'"}) {
    machine.refuses(run + "--mapper " + mapper, 1, "is not in node/programs, and this node runs nothing else");
  }
  machine.refuses(run + "--mapper 'sh -c count.sh'", 1, "sh must be followed at once by a file in node/programs");
  machine.refuses("install good.csv node/programs/rate=5.csv; " + run + "--mapper 'rate=5.csv cat'", 1,
                  "cannot have =");
  machine.refuses(run + "--mapper count.sh", 1, "chmod +x node/programs/count.sh");
  machine.refuses(run + "--mapper 'sh count.sh' --columns 'meter, sum(kw)'", 2, "row by row");
  machine.refuses(run + "--mapper 'sh count.sh' --reducer cat", 1, "the reducer cat is not in");
  machine.refuses(run + "--mapper 'sh count.sh' --file good.csv", 1, "accept_shipped = true");
  machine.refuses(run + "--mapper 'sh count.sh' --cmdenv BASH_ENV=x", 1, "accept_shipped = true");
  machine.refuses("PATH=${PATH%%:*} " + run + "--mapper 'sh count.sh'", 1, "need bubblewrap");
  machine.refuses(run + "--mapper 'sh count.sh' --columns 'sum(kw)'", 2, "row by row");
  machine.refuses("gridfold run wordcount readings --mapper cat", 2, "wordcount has no option --mapper");
}

TEST_CASE("a script that cannot start is refused with the cure") {
  if (!can_run_programs()) return;
  const OpenMachine machine;
  const auto refuses = [&](std::string_view script, std::string_view mapper, std::string_view words) {
    machine.scratch.write("map.py", script);
    machine.refuses(fmt::format("gridfold run stream readings --file map.py --mapper {}", mapper), 1, words);
  };
  refuses("#!/usr/bin/env python3\r\n", "map.py", "line endings of Windows");
  refuses("#! /opt/venv/bin/python -u\n", "map.py", "for /opt/venv/bin/python, which its sandbox lacks");
  refuses("import sys\n", "map.py", "start it with the line #!");
  refuses("#!/bin/sh\n", "src/map.py", "call it map.py");
  refuses("#!/bin/sh\n", "$PWD/map.py", "call it map.py");
}

TEST_CASE("a program has shared memory, and its empty files count as memory") {
  if (!can_run_programs()) return;
  const OpenMachine machine("[limits]\nmemory_mb = 16\n");
  const std::string run = "gridfold run stream readings --mapper ";
  CHECK(machine.output_of(run + "'sh -c \"echo kept >/dev/shm/lock; cat /dev/shm/lock\"'") == "kept\n");
  machine.refuses(run + "'sh -c \"seq 12000 | xargs touch; sleep 100\"'", 1, "of memory, and all programs here share");
}

TEST_CASE("other jobs run while a mapper hangs on the only thread") {
  if (!can_run_programs()) return;
  const OpenMachine machine("[limits]\nthreads = 1\n");
  CHECK(machine.output_of(fmt::format(R"sh({}
    start_agent
    gridfold run stream readings --mapper 'sleep 300' --task-timeout-s 300 & job=$!
    await '[ -n "$(below $agent sleep)" ]'
    {}
    gridfold run stream readings --mapper 'wc -l'
    kill $job)sh",
                                      kBelow, kSum)) == std::string(kStored) + "3\n");
}

TEST_CASE("a program that misbehaves fails its own job, and leaves nothing behind") {
  if (!can_run_programs()) return;
  const OpenMachine machine("output_mb = 2\n");
  machine.scratch.write("forks.py", R"(import subprocess, time
for _ in range(200):
    try: subprocess.Popen(["sleep", "100"])
    except OSError: pass
time.sleep(100)
)");
  machine.scratch.write("listen.py", R"py(import select, socket, subprocess, sys
listener = socket.create_server(("127.0.0.1", 0))
call = f"import socket; socket.create_connection({listener.getsockname()})"
job = subprocess.run(sys.argv[1:] + ["--mapper", f'python3 -c "{call}"'])
print("reached" if select.select([listener], [], [], 0)[0] else "not reached", job.returncode)
)py");
  const Finished finished = machine.run(std::string(kBelow) + R"sh(
    start_agent
    job() { gridfold run stream readings "$@"; }
    job --mapper 'sleep 100' --task-timeout-s 1
    job --mapper yes
    job --mapper 'head -c 1500000 /dev/zero'
    job --mapper 'python3 forks.py' --file forks.py
    job --mapper "python3 -c 'import time; held = bytes([1]) * 60000000; time.sleep(100)'"
    job --mapper cat --reducer 'sh -c "echo early; echo reporter:status:nearly >&2; echo sorry >&2; exit 3"'
    job --mapper "ls $PWD/node"
    job --mapper 'touch /usr/made'
    /usr/bin/python3 listen.py gridfold run stream readings
    gridfold run native readings --program 'echo hello'
    below $agent
  )sh" + std::string(kSum));
  CHECK(finished.out == "not reached 1\n" + std::string(kStored));
  for (const char* message :
       {"the mapper sleep neither read nor wrote for 1", "the mapper yes wrote 2 MB more than it read",
        "the mapper wrote a line of more than 1", "the mapper python3 started more than 64 processes",
        "of memory, and all programs here share 43 MB",
        "the reducer sh exited with status 3\nIts last status: nearly\nThe end of its standard error:\n  sorry\n",
        "/node': No such file or directory", "Read-only file system", "ConnectionRefusedError",
        "the program echo wrote something other than rows"}) {
    CHECK_CONTAINS(finished.err, message);
  }
}

TEST_CASE("a job's programs end when it is cancelled, and when the agent is stopped or killed") {
  if (!can_run_programs()) return;
  const OpenMachine machine;
  machine.output_of(std::string(kBelow) + R"sh(
    interrupt() {
      gridfold run stream readings --mapper 'sh -c "setsid sleep 300 & sleep 300"' --task-timeout-s 300 & job=$!
      await '[ $(below $agent sleep | wc -l) = 2 ]'
      programs=$(below $agent | paste -sd,)
      eval "$1"
      await '! ps -o stat= -p $programs | grep -qv Z'
      wait $job || true
    }
    start_agent; interrupt 'kill $job'; interrupt 'stop_agent TERM'
    start_agent; interrupt 'stop_agent KILL')sh");
}

TEST_CASE("a program's CPU counts against cpu_share") {
  if (!can_run_programs()) return;
  const OpenMachine machine("[limits]\ncpu_share = 0.2\n");
  machine.scratch.write("spin.py", "import time\nwhile time.process_time() < 0.3: pass\n");
  const auto started = std::chrono::steady_clock::now();
  machine.output_of("gridfold run stream readings --mapper 'python3 spin.py' --file spin.py");
  CHECK(std::chrono::steady_clock::now() - started > std::chrono::milliseconds(1200));
}

}  // namespace gridfold::test
