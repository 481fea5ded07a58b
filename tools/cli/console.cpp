#include "tools/cli/console.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "agent/api/printable.hpp"
#include "schema/text.hpp"

namespace gridfold::cli {
namespace {

constexpr std::string_view kClosedOutput = "the reader of the output has gone";

}  // namespace

Result<> write_all(int descriptor, std::string_view bytes, std::string_view what) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(descriptor, bytes.data(), bytes.size()));
    if (count < 0) return errno == EPIPE ? fail(Errc::cancelled, "{}", kClosedOutput) : fail_errno(what);
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return {};
}

Result<> write_output(std::string_view text) { return write_all(STDOUT_FILENO, text, "cannot write the output"); }

bool is_closed_output(const Error& error) { return error.code == Errc::cancelled && error.message == kClosedOutput; }

void tell(std::string_view message) {
  std::string lines;
  while (!message.empty()) {
    const std::string_view line = message.substr(0, message.find('\n'));
    api::append_printable(lines, line);
    lines += '\n';
    message.remove_prefix(std::min(line.size() + 1, message.size()));
  }
  std::fputs(lines.c_str(), stderr);
}

void tell_error(std::string_view message) {
  std::fputs(painted("gridfold: ", Paint::red, takes_colour(STDERR_FILENO)).c_str(), stderr);
  tell(message);
}

bool is_screen(int descriptor) {
  const char* terminal = std::getenv("TERM");
  return ::isatty(descriptor) != 0 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

bool takes_colour(int descriptor) {
  const char* refusal = std::getenv("NO_COLOR");
  return is_screen(descriptor) && (refusal == nullptr || *refusal == '\0');
}

std::string painted(std::string_view text, Paint paint, bool colour) {
  return colour ? fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(paint), text) : std::string(text);
}

}  // namespace gridfold::cli
