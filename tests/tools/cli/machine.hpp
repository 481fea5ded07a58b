// Drives the gridfold program on one machine, through shell scripts.
#pragma once

#include "tests/support/support.hpp"

namespace gridfold::test {

inline constexpr std::string_view kSum =
    "gridfold sql --format csv 'SELECT count(*) AS n, sum(kw) AS kw FROM readings'";
inline constexpr std::string_view kStored = "n,kw\n3,7.5\n";

// `await` repeats a command until it succeeds.
// `start_agent` returns once the agent is ready; the agent ends with the script at the latest.
inline constexpr std::string_view kPrelude = R"sh(
  await() {
    for _ in $(seq 3000); do eval "$1" && return; sleep 0.02; done
    echo "never: $1" >&2; cat agent.log >&2; exit 99
  }
  start_agent() {
    rm -f agent.log; gridfold agent 2>agent.log & agent=$!
    trap 'status=$?; kill -KILL $agent; wait $agent 2>/dev/null; exit $status' EXIT
    await 'grep -qs ready agent.log'
  }
  stop_agent() { kill "-$1" $agent; trap - EXIT; wait $agent; }
)sh";

// Runs scripts in a scratch folder, whose `node` is the default data folder.
struct Machine {
  Machine() {
    scratch.write("good.csv", "ts,meter,kw\n2024-01-01 00:00,m1,1.5\n2024-01-01 00:30,m1,2\n2024-01-01 00:00,m2,4\n");
    scratch.write("more.csv", "ts,meter,kw\n2024-01-02 00:00,m1,10\n");
    scratch.write("broken.csv", "ts,meter,kw\n2024-01-03 00:00,m1,1\nsoon,m1,2\n2024-01-03 01:00,m1,3\n");
  }

  [[nodiscard]] Finished run(std::string_view script) const {
    return run_shell(
        fmt::format("cd {}; export PATH={}:\"$PATH\" GRIDFOLD_DATA=node\n{}{}", shell_quoted(scratch.path().native()),
                    shell_quoted(std::filesystem::path(GRIDFOLD_BINARY).parent_path().native()), kPrelude, script));
  }

  std::string output_of(std::string_view script) const {
    const Finished finished = run(script);
    REQUIRE_MESSAGE(finished.status == 0, std::string(script), "\n", finished.err);
    return finished.out;
  }

  // It fails with `status`, one message that has `words` in it, and no output.
  void refuses(std::string_view script, int status, std::string_view words) const {
    INFO(std::string(script));
    const Finished finished = run(script);
    CHECK(finished.status == status);
    CHECK(finished.out.empty());
    CHECK(finished.err.rfind("gridfold: ") == 0);
    CHECK_CONTAINS(finished.err, words);
  }

  [[nodiscard]] bool has(std::string_view name) const { return std::filesystem::exists(scratch.path() / name); }

  Scratch scratch;
};

}  // namespace gridfold::test
