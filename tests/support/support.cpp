#include "tests/support/support.hpp"

#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace gridfold::test {

namespace fs = std::filesystem;

namespace {

std::nullopt_t skip(std::string_view missing) {
  fmt::print("SKIPPED: a test that needs {}\n", missing);
  return std::nullopt;
}

}  // namespace

Scratch::Scratch() {
  std::string name = fs::temp_directory_path() / "gridfold-test-XXXXXX";
  REQUIRE(mkdtemp(name.data()) != nullptr);
  path_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path Scratch::write(std::string_view name, std::string_view contents) const {
  fs::path file = path_ / name;
  std::ofstream(file, std::ios::binary) << contents;
  return file;
}

std::string read_file(const fs::path& file) {
  std::ostringstream contents;
  contents << std::ifstream(file, std::ios::binary).rdbuf();
  return contents.str();
}

std::optional<fs::path> shared_data(std::string_view relative) {
  const fs::path path = fs::path(GRIDFOLD_SOURCE_DIR).parent_path() / "shared" / "data" / relative;
  if (!fs::exists(path)) return skip(path.native());
  return path;
}

std::optional<fs::path> find_program(std::string_view name) {
  const Finished found = run_shell("command -v " + shell_quoted(name));
  if (found.status != 0) return skip(name);
  return found.out.substr(0, found.out.find('\n'));
}

Finished run_shell(const std::string& command) {
  const Scratch scratch;
  const fs::path out = scratch.path() / "out";
  const fs::path err = scratch.path() / "err";
  const std::string redirected =
      fmt::format("({}\n) </dev/null >{} 2>{}", command, shell_quoted(out.native()), shell_quoted(err.native()));
  const int status = std::system(redirected.c_str());  // NOLINT(bugprone-command-processor): its very purpose.
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1, .out = read_file(out), .err = read_file(err)};
}

void check_contains(std::string_view text, std::string_view part, const char* file, int line) {
  CHECK_MESSAGE(text.find(part) != std::string_view::npos,
                fmt::format("{}:{}: no '{}' in: {}", file, line, part, text));
}

std::string shell_quoted(std::string_view word) {
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + "'";
}

}  // namespace gridfold::test
