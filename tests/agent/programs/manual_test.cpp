// Follows docs/programs.md: saves each block that has a file's name, runs each `sh` block, and compares what that
// prints with the `text` block after it. The C++ job is so built outside the tree, against the installed headers.
#include <sstream>

#include "tests/agent/programs/sandboxed.hpp"

namespace gridfold::test {

TEST_CASE("the manual's commands print what it says") {
  if (!can_run_programs() || !find_program("g++") || !find_program("cmake")) return;
  const Machine machine;
  std::filesystem::create_directory_symlink(std::filesystem::path(GRIDFOLD_BINARY).parent_path(),
                                            machine.scratch.path() / "build");
  std::string script =
      "set -e; umask 022; export HOME=$PWD; trap '[ ! -d lab ] || gridfold lab down lab || true' EXIT\n";
  std::string expected;
  std::istringstream page(read_file(GRIDFOLD_MANUAL));
  for (std::string fence; std::getline(page, fence);) {
    if (!fence.starts_with("```")) continue;
    std::string block;
    for (std::string line; std::getline(page, line) && line != "```";) block += line + '\n';
    if (fence == "```sh") script += block;
    if (fence == "```text") expected += block;
    if (const std::size_t space = fence.find(' '); space != std::string::npos) {
      machine.scratch.write(fence.substr(space + 1), block);
    }
  }
  REQUIRE(!expected.empty());
  CHECK(machine.output_of(script) == expected);
}

}  // namespace gridfold::test
