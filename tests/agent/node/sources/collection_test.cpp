// Collection goes on: through a full disk, a scan and a stepping clock, and writes nothing while idle.
// GRIDFOLD_LONG=1 runs each at its full length.
#include <sys/socket.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <thread>

#include "agent/api/client.hpp"
#include "tests/agent/node/sources/gateway.hpp"

namespace gridfold::test {
namespace {

using namespace std::chrono_literals;

bool is_long_run() { return std::getenv("GRIDFOLD_LONG") != nullptr; }

std::string another_address(const Gateway& gateway) {
  const BoundSocket one(SOCK_STREAM);
  const BoundSocket other(SOCK_STREAM);
  return gateway.host + ":" + (one.port != gateway.port ? one : other).port;
}

TEST_CASE_FIXTURE(InfluxGateway,
                  "a full disk refuses writes clearly, answers queries, and takes writes again with room") {
  if (!find_program("curl")) return;
  if (run("unshare -rm mount -t tmpfs none node").status != 0) return void(std::puts("SKIPPED: cannot mount a tmpfs"));
  configure(fmt::format("kind = 'influx'\nlisten = '{}'", address));
  scratch.write("script", "url=http://" + address + R"sh(
    write() { curl -s -o answer -w '%{http_code}\n' --data-binary "r kw=$1 $1" "$url/write"; }
    total() { gridfold sql --format csv 'SELECT count(*), sum(kw) FROM r' | tail -n 1; }
    cp node/gridfold.toml .; mount -t tmpfs -o size=8m none node; cp gridfold.toml node
    gridfold agent 2>agent.log & trap "kill -KILL $!" EXIT
    for _ in $(seq 3000); do curl -sf "$url/ping" && gridfold status >/dev/null && break; sleep 0.02; done
    write 1
    cat /dev/zero >node/filler
    write 2; grep -q 'is full' answer && echo full; total; gridfold status | grep -q 'is full' && echo shown
    rm node/filler
    write 2; write 4; total)sh");
  CHECK(run("unshare -rm sh script").out == "204\n503\nfull\n1,1\nshown\n204\n204\n3,7\n");
}

TEST_CASE_FIXTURE(InfluxGateway, "an agent whose source has fallen idle writes nothing") {
  if (!find_program("curl")) return;
  output_of("gridfold init --name n1 --listen " + another_address(*this));
  listen();
  CHECK(post("echo r kw=1", "/write") == "204");
  const auto written = [this] {
    return output_of(fmt::format("grep -s ^write_bytes /proc/{}/io; find node agent.log -type f -printf '%p %s %T@\\n'",
                                 agent->id()));
  };
  // What the start and the write have set going may end in the first tries.
  CHECK(eventually([&] {
    const std::string before = written();
    std::this_thread::sleep_for(is_long_run() ? 60s : 1s);
    return written() == before;
  }));
}

TEST_CASE_FIXTURE(InfluxGateway, "50 rows a second all arrive while the table is scanned") {
  if (!find_program("curl")) return;
  const int old_rows = is_long_run() ? 5'000'000 : 100'000;
  const int new_rows = is_long_run() ? 1000 : 50;
  output_of(fmt::format(
      R"(awk 'BEGIN {{ print "ts,meter,kw"; for (i = 0; i < {}; i++) print 1e9 + i ",old" i % 9 ",1" }}' |
         gridfold import r - --key meter)",
      old_rows));
  listen();
  std::vector<std::string> answers;
  std::jthread scanner([&](const std::stop_token& stop) {
    do {
      answers.push_back(ask("SELECT count(DISTINCT ts) FROM r WHERE meter <> 'new'"));
    } while (!stop.stop_requested());
  });
  CHECK(run(fmt::format("curl -sf --fail-early --rate 50/s --data-binary 'r,meter=new kw=1' 'http://{}/write?n=[1-{}]'",
                        address, new_rows))
            .status == 0);
  scanner = {};
  for (const std::string& answer : answers) CHECK(answer == fmt::format("{}\n", old_rows));
  CHECK(ask("SELECT count(*) FROM r WHERE meter = 'new'") == fmt::format("{}\n", new_rows));
}

TEST_CASE_FIXTURE(InfluxGateway, "a coordinator's clock steps during 100 writes, with no lost row and no election") {
  if (!find_program("curl")) return;
  output_of("gridfold init --name n1 --listen " + another_address(*this));
  environment = {"LD_PRELOAD=" SHIFTED_CLOCK, "SHIFT_FILE=" + (scratch.path() / "shift").string()};
  listen();
  const auto status = [this] { return must(must(api::connect(scratch.path() / "node"))->status()); };

  // Three voters may hold an election on a busy machine, so only the long run has them.
  const int voters = is_long_run() ? 3 : 1;
  std::list<Program> others;
  for (const std::string name : {"n2", "n3"}) {
    output_of(fmt::format(R"sh(gridfold join "$(gridfold invite)" --data {0} --name {0} {1})sh", name,
                          voters > 1 ? "--listen " + another_address(*this) : "--dial-out-only"));
    others.emplace_back(GRIDFOLD_BINARY, std::vector<std::string>{"agent", "--data", scratch.path() / name},
                        scratch.path() / (name + ".log"));
  }
  REQUIRE(eventually([&] {
    const FleetStatus fleet = status();
    return !fleet.links.empty() && std::ranges::count(fleet.nodes, true, &NodeStatus::voter) == voters;
  }));
  const std::uint64_t term = status().term;

  for (const auto& [seconds, writes] : {std::pair(0, 30), std::pair(600, 30), std::pair(-3000, 40)}) {
    output_of(fmt::format("echo {} >next; mv next shift", seconds));
    output_of(fmt::format("curl -sf --fail-early --rate {}/s --data-binary 'r kw=1' 'http://{}/write?n=[1-{}]'",
                          is_long_run() ? 5 : 100, address, writes));
  }
  CHECK(ask("SELECT count(*) FROM r") == "100\n");
  CHECK(output_of(R"(gridfold sql --format csv "SELECT count(*) AS n FROM r
                     WHERE ts < TIMESTAMP '$(date -u -d '-25 min' '+%F %T')'")") == "n\n40\n");
  const FleetStatus after = status();
  CHECK(after.term == term);
  for (const LinkStatus& link : after.links) CHECK((link.round_trip >= 0s && link.round_trip < 5min));
}

}  // namespace
}  // namespace gridfold::test
