// The demo runs to its end, and leaves nothing behind however it ends.
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

// `rest` follows the start of the demo, whose process id is $demo.
Finished run_demo(std::string_view rest) {
  const Scratch scratch;
  const std::string folder = shell_quoted(scratch.path().native());
  Finished finished = run_shell(fmt::format("TMPDIR={} {} demo & demo=$!\n{}\nwait $demo", folder,
                                            shell_quoted(GRIDFOLD_BINARY), fmt::format(fmt::runtime(rest), folder)));
  CHECK(std::filesystem::is_empty(scratch.path()));
  scratch.write("pattern", scratch.path().native() + "/gridfold-demo");
  CHECK(run_shell(fmt::format("cd {}; grep -lsFf pattern /proc/[0-9]*/cmdline", folder)).out.empty());
  return finished;
}

}  // namespace

TEST_CASE("the demo answers its questions and compares two policies") {
  const Finished demo = run_demo("");
  REQUIRE_MESSAGE(demo.status == 0, demo.err);
  CHECK_CONTAINS(demo.out, "minutes_under_220");
  CHECK_CONTAINS(demo.out, "The same answer");
}

TEST_CASE("an interrupted demo cleans up") {
  const Finished demo = run_demo(
      "for _ in $(seq 500); do ls {}/*/farms/agent.pid >/dev/null 2>&1 && break; sleep 0.02; done; kill -INT $demo");
  CHECK(demo.status == 1);
  CHECK_CONTAINS(demo.err, "interrupted");
}

}  // namespace gridfold::test
