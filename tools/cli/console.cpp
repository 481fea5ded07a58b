#include "tools/cli/console.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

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

}  // namespace gridfold::cli
