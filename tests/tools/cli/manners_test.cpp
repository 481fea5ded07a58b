// How the program treats a new user: slips, colour, progress and pipes; and the commands that set a node up.
#include "tests/tools/cli/machine.hpp"

namespace gridfold::test {
namespace {

std::string on_terminal(std::string_view command) {
  return fmt::format("TERM=xterm NO_COLOR= script -qec {} /dev/null", shell_quoted(command));
}

TEST_CASE_FIXTURE(Machine, "manners: a mistyped name gets a suggestion") {
  output_of("gridfold import readings good.csv");
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"slq", "sql?"},
      {"STATUS", "status?"},
      {"doc", "doctor?"},
      {"help improt", "import?"},
      {"up lab", "lab up?"},
      {"config chek", "check?"},
      {"status -format json", "--format?"},
      {"sql x --no-cahce", "--no-cache?"},
      {"status --format jsno", "json?"},
      {"sql 'SELECT * FROM raedings'", "readings?"},
      {"export reading", "readings?"},
      {"sql 'SELECT metre FROM readings'", "meter?"},
      {"sql 'SELECT * FROM readings' --policy flwo", "flow?"},
      {"trial 'SELECT * FROM readings' --policy hadop", "hadoop?"},
      {"init --profile substaton", "substation?"},
      {"deploy hosts --role operater", "operator?"},
  };
  for (const auto& entry : cases) {
    const Finished finished = run(fmt::format("gridfold {}", entry.first));
    CHECK(finished.status != 0);
    CHECK_CONTAINS(finished.err, fmt::format("did you mean {}", entry.second));
  }
}

TEST_CASE_FIXTURE(Machine, "manners: the version, however it is asked for") {
  for (const char* spelling : {"-V", "version"})
    CHECK(output_of(fmt::format("gridfold {}", spelling)) == output_of("gridfold --version"));
}

TEST_CASE_FIXTURE(Machine, "manners: colour only on a terminal that takes it") {
  if (!find_program("script")) return;
  const std::string both = "gridfold --help; gridfold slq; true";
  const std::string shown = output_of(on_terminal(both));
  CHECK_CONTAINS(shown, "\x1b[1mEveryday:\x1b[0m");
  CHECK_CONTAINS(shown, "\x1b[31mgridfold: \x1b[0m");
  for (const std::string& plain :
       {"export NO_COLOR=1; " + both, "export TERM=dumb; " + both, "(" + both + ") 2>&1 | cat"}) {
    CHECK(output_of(on_terminal(plain)).find('\x1b') == std::string::npos);
  }
}

TEST_CASE_FIXTURE(Machine, "manners: long work shows progress on a terminal, and erases it") {
  if (!find_program("script")) return;
  // Each is held up until its progress has been seen.
  output_of(fmt::format(R"sh(mkfifo pipe; {} >imported & exec 3>pipe; cat good.csv >&3
    await 'yes "2024-01-01 00:00,m2,4" | head -n 10000 >&3; grep -q "B/s  pipe" imported'; exec 3>&-; wait $!)sh",
                        on_terminal("gridfold import readings pipe --key meter")));
  CHECK_CONTAINS(read_file(scratch.path() / "imported"), "\r\x1b[Kpipe: 3 rows added");
  const std::string shown =
      output_of(fmt::format("start_agent; kill -STOP $agent; {} >asked & await 'grep -qs running asked'; kill -CONT "
                            "$agent; wait $!; cat asked",
                            on_terminal(std::string(kSum) + " --timeout 10min")));
  CHECK_CONTAINS(shown, "  running\x1b[?7h\r\x1b[Kn,kw\r\n3,7.5\r\n1 row from 3");
}

TEST_CASE_FIXTURE(Machine, "manners: every command that prints is quiet on a closed pipe") {
  output_of("gridfold import readings good.csv; mkfifo gone");
  for (const char* command :
       {"--help", "--version", "run --help", "status", "status --format json", "doctor", "export readings",
        "config profile substation", "trial 'SELECT count(*) FROM readings' --runs 1"}) {
    INFO(command);
    const Finished finished = run(fmt::format("exec 3<>gone 4>gone 3<&-; gridfold {} >&4", command));
    CHECK(finished.status == 0);
    CHECK(finished.err.empty());
  }
}

TEST_CASE_FIXTURE(Machine, "manners: a closed pipe hides no failure, and no work that was left undone") {
  output_of("gridfold import readings good.csv; mkfifo gone");
  const auto unread = [](std::string_view command) { return fmt::format("exec 3<>gone 4>gone 3<&-; {} >&4", command); };
  CHECK(output_of(unread("echo 'SELECT * FROM readings;' | gridfold sql 2>said") + " && cat said").empty());
  refuses(unread(R"(printf 'SELECT * FROM readings;\nDROP TABLE readings;' | gridfold sql)"), 1, "from line 2 on");
  CHECK(output_of(kSum) == kStored);

  output_of(R"(printf 'ts,meter,kw\n1980-01-01 00:00,m1,1\n' >early.csv; gridfold import readings early.csv)");
  refuses(unread("gridfold doctor"), 1, "problem");

  const Finished init = run(unread("gridfold init --data other"));
  CHECK(init.status == 1);
  CHECK_CONTAINS(init.err, "the recovery key is lost");
  CHECK_FALSE(output_of("rm other/node.key other/cluster.state; gridfold init --data other").empty());
}

TEST_CASE_FIXTURE(Machine, "manners: an export can be detached") {
  CHECK(output_of(R"sh(gridfold import readings more.csv --key meter; start_agent
    gridfold jobs "$(gridfold export readings --detach)" --result --format csv)sh") ==
        "ts,meter,kw\n2024-01-02T00:00:00Z,m1,10\n");
}

TEST_CASE_FIXTURE(Machine, "setting up: a profile becomes the node's file, and config check reads it") {
  refuses("gridfold config check", 1, "there is no folder node");
  refuses("mkdir node; echo slip | gridfold join - --profile substation", 1, "that is no invitation");
  CHECK_FALSE(has("node/gridfold.toml"));
  CHECK_CONTAINS(output_of("gridfold init --profile substation --name a; cat node/gridfold.toml"),
                 "\nname = \"a\"\n# Give all");
  CHECK(output_of("stat -c %a node/gridfold.toml") == "600\n");
  CHECK_CONTAINS(output_of("gridfold config check 2>&1"),
                 "is sound: listens on 0.0.0.0:7421; 512 MB for jobs; tables are kept on 2 nodes");
  refuses("gridfold init --profile raspberry-pi", 1, "gridfold.toml exists");
  refuses("gridfold config profile lte-gateway | sed s/^threads/threds/ >own.toml; gridfold config check own.toml", 1,
          "own.toml:14: unknown key threds; did you mean threads?");
}

}  // namespace
}  // namespace gridfold::test
