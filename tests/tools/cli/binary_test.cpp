// The gridfold program on one machine, as a user or a script meets it.
#include <arpa/inet.h>
#include <sys/socket.h>

#include "schema/descriptor.hpp"
#include "tests/tools/cli/machine.hpp"

namespace gridfold::test {
namespace {

namespace fs = std::filesystem;

// Holds a free port on loopback.
struct Listener {
  Listener() {
    sockaddr_in bound{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof bound;
    REQUIRE(::bind(socket.get(), reinterpret_cast<sockaddr*>(&bound), size) == 0);
    REQUIRE(::listen(socket.get(), 1) == 0);
    REQUIRE(::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&bound), &size) == 0);
    address = fmt::format("127.0.0.1:{}", ntohs(bound.sin_port));
  }

  Descriptor socket{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  std::string address;
};

TEST_CASE_FIXTURE(Machine, "an exported table imports again unchanged, in every format") {
  scratch.write(
      "odd.jsonl",
      R"({"ts":"2024-10-27T02:30:00.000000001+02:00","meter":"a, b=\"\\","kw":0.1,"on":true,"note":"x\n\"y\" \\"}
{"ts":"2024-10-27T02:30:00+01:00","meter":"007","kw":-1.2345678901234567e-300,"note":"=1,é"}
{"ts":"1969-01-01T00:00:00Z","meter":"007","kw":1e21,"on":false})");
  const auto rows_of = [this](std::string_view table) {
    return output_of(
        fmt::format("gridfold sql --format json 'SELECT ts, meter, kw, \"on\", note FROM {} ORDER BY ts'", table));
  };
  output_of("gridfold import original odd.jsonl --tz Europe/Berlin");
  for (const char* format : {"csv", "jsonl", "line"}) {
    output_of(
        fmt::format("gridfold export original --format {0} 2>said | gzip >out; gridfold import as_{0} - <out $(sed -n "
                    "'s/.* say //p' said)",
                    format));
    CHECK(rows_of(fmt::format("as_{}", format)) == rows_of("original"));
  }
}

TEST_CASE_FIXTURE(Machine, "a dry run leaves no data folder behind") {
  CHECK_CONTAINS(run("gridfold import readings good.csv --dry-run").err, "3 rows would be read into readings");
  CHECK_FALSE(has("node"));
}

TEST_CASE("help and the version go to standard output") {
  const Machine machine;
  CHECK(machine.output_of("gridfold --version").starts_with("gridfold 0."));
  CHECK_CONTAINS(machine.output_of("gridfold --help"), "\n  import ");
  CHECK_CONTAINS(machine.output_of("gridfold help sql"), "--partial");
  for (const char* command : {"import", "drop", "sql", "run", "status", "init", "invite", "join", "agent"}) {
    CHECK_CONTAINS(machine.output_of(fmt::format("gridfold {} -h", command)), "Examples:\n  gridfold ");
  }
}

TEST_CASE("wrong usage exits 2, and leaves no folder") {
  const Machine machine;
  const std::vector<std::pair<std::string_view, std::string_view>> cases{
      {"", "a command is needed"},
      {"improt", "did you mean import?"},
      {"--data d sql x", "the command comes first"},
      {"import", "TABLE is required"},
      {"sql SELECT 1", "quote one that has spaces"},
      {"sql x --fromat csv", "did you mean --format?"},
      {"sql x --format xml", "the formats are"},
      {"sql x --timeout soon", "--timeout: soon is not a span"},
      {"sql x --threads=-1", "--threads: -1 is not a count"},
      {"sql x --tz", "--tz"},
      {"import readings good.csv --data ''", "--data: the value is empty"},
      {"import readings", "FILE is required"},
      {"import readings - -", "only once"},
      {"import readings good.csv --on-conflict ignore", "--on-conflict"},
  };
  for (const auto& [arguments, words] : cases) machine.refuses(fmt::format("gridfold {}", arguments), 2, words);
  CHECK_FALSE(machine.has("node"));
}

TEST_CASE("neither a query nor a failed first import creates a folder") {
  const Machine machine;
  machine.refuses(kSum, 1, "there is no folder node");
  machine.refuses("gridfold status", 1, "there is no folder node");
  machine.refuses("gridfold import --data node/deeper readings broken.csv", 1, "broken.csv");
  CHECK_FALSE(machine.has("node"));
  machine.refuses("mkdir empty; gridfold sql --data empty 'SELECT count(*) FROM t'", 1, "import");
  CHECK(fs::is_empty(machine.scratch.path() / "empty"));
}

TEST_CASE("drop removes a table only when confirmed, in-process or through an agent") {
  const Machine machine;
  machine.refuses("gridfold drop readings --yes", 1, "no table readings");
  CHECK_FALSE(machine.has("node"));
  for (const std::string start : {"", "start_agent; "}) {
    machine.output_of("gridfold import readings good.csv");
    machine.refuses(start + "echo y | gridfold drop readings", 2, "--yes");
    machine.refuses(start + "gridfold drop reading --yes", 1, "did you mean readings?");
    CHECK(machine.output_of(kSum) == kStored);
    CHECK(machine.output_of(start + "gridfold drop Readings --yes 2>&1") ==
          "3 rows of Readings removed from this node\n");
    machine.refuses(kSum, 1, "there is no table readings");
  }
  if (!find_program("script")) return;
  machine.output_of("gridfold import readings good.csv");
  CHECK(machine.run("echo | script -qec 'gridfold drop readings' /dev/null").status == 1);
  CHECK(machine.output_of(kSum) == kStored);
  machine.output_of("echo y | script -qec 'gridfold drop readings' /dev/null");
  machine.refuses(kSum, 1, "there is no table readings");
}

TEST_CASE("bad input gets one message and changes nothing, in-process or through an agent") {
  const Machine machine;
  machine.output_of("gridfold import readings good.csv");
  for (const std::string start : {"", "start_agent; "}) {
    machine.refuses(start + "gridfold import readings more.csv absent.csv", 1, "absent.csv: No such file");
    machine.refuses(start + "gridfold import readings broken.csv", 1, "soon");
    machine.refuses(start + "gridfold import readings broken.csv more.csv", 1, "not tried: more.csv");
    machine.refuses(start + "gridfold sql 'SELECT sum(kv) FROM readings'", 1, "did you mean kw?");
    machine.refuses(start + "gridfold run wordcont readings", 2, "wordcount");
    machine.refuses(fmt::format("{}{} --report absent/r.json", start, kSum), 1, "cannot write the report");
    CHECK(machine.output_of(start + std::string(kSum)) == kStored);
  }
}

TEST_CASE("a bad configuration key or a port in use stops the agent with the place") {
  const Machine machine;
  const Listener taken;
  machine.output_of("gridfold import readings good.csv; echo 'nmae = \"a\"' >node/gridfold.toml");
  machine.refuses("gridfold agent", 1, "node/gridfold.toml");
  CHECK(machine.output_of(fmt::format("rm node/gridfold.toml; {}", kSum)) == kStored);

  const std::string free = Listener().address;
  machine.output_of(fmt::format("gridfold init --name a --listen {}", free));
  const auto move = [](const std::string& from, const std::string& to) {
    return fmt::format("sed -i 's/{}/{}/' node/gridfold.toml; ", from, to);
  };
  machine.refuses(move(free, taken.address) + "gridfold agent", 1, taken.address);
  CHECK(machine.output_of(fmt::format("{}start_agent; {}", move(taken.address, free), kSum)) == kStored);
}

TEST_CASE("an agent has its folder to itself, stops cleanly, and is missed when it is down") {
  const Machine machine;
  machine.output_of(fmt::format("gridfold init --name a --listen {}", Listener().address));
  machine.refuses("start_agent; gridfold agent", 1, "an agent already runs on node");
  machine.refuses(kSum, 1, "start it: gridfold agent --data node");
  for (const char* signal : {"TERM", "INT"}) {
    CHECK(machine.output_of(fmt::format("start_agent; gridfold import readings good.csv && {} && stop_agent {}", kSum,
                                        signal)) == kStored);
    CHECK_FALSE(machine.has("node/agent.sock"));
  }
}

TEST_CASE("a frozen agent is given up on") {
  const Machine machine;
  machine.refuses(fmt::format("start_agent; kill -STOP $agent; {} --timeout 1s", kSum), 1, "silent for 2.0 s");
}

TEST_CASE("an importer that is killed in mid-file imports nothing") {
  const Machine machine;
  CHECK(machine.output_of(fmt::format(R"sh(
    start_agent; gridfold import readings good.csv; mkfifo pipe
    gridfold import readings pipe & importer=$!
    exec 3>pipe; cat more.csv >&3; yes '2024-01-02 00:00,m1,10' | head -n 50000 >&3
    kill -KILL $importer; wait $importer
    gridfold import readings good.csv && {})sh",
                                      kSum)) == kStored);
}

TEST_CASE("imports that start together take turns") {
  const Machine machine;
  CHECK(
      machine.output_of(fmt::format("for f in broken good more good; do gridfold import readings $f.csv --key meter & "
                                    "done; wait; {}",
                                    kSum)) == "n,kw\n4,17.5\n");
}

TEST_CASE("standard input, options among the files, a query that starts with a comment, and the report") {
  const Machine machine;
  const Finished imported = machine.run("gridfold import sql --tag site=a - --key meter more.csv <good.csv");
  CHECK(imported.err.starts_with("stdin: 3 rows added to sql"));
  CHECK_CONTAINS(imported.err, "\nmore.csv: 1 row added to sql");

  const Finished job =
      machine.run("gridfold sql '-- rows\nSELECT site, count(*) AS n FROM sql GROUP BY 1' --no-cache --report r.json");
  CHECK(job.out == "site  n\n----  -\na     4\n");
  CHECK(job.err.starts_with("1 row from 4 on 1 node in "));
  CHECK(job.err.ends_with("; 100% local, 0 B sent\n"));
  CHECK_CONTAINS(read_file(machine.scratch.path() / "r.json"), R"("rows_scanned": 4,)");
  CHECK_CONTAINS(machine.output_of("gridfold status --format json"), R"("rows": 4,)");
}

TEST_CASE("a closed pipe is quiet, and a full disk is an error") {
  const Machine machine;
  machine.output_of("seq 100000 | gridfold import words - --text");
  for (const std::string start : {"", "start_agent; "}) {
    const Finished piped = machine.run(start + "(gridfold run wordcount words --format csv; echo $? >&2) | head -n 1");
    CHECK(piped.out == "word,count\n");
    CHECK(piped.err == "0\n");
    machine.refuses(start + "gridfold run wordcount words >/dev/full", 1, "No space left on device");
  }
}

}  // namespace
}  // namespace gridfold::test
