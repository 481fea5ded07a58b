#include "tools/cli/console.hpp"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "agent/api/printable.hpp"
#include "schema/text.hpp"

namespace gridfold::cli {
namespace {

constexpr std::string_view kClosedOutput = "the reader of the output has gone";

// One piece at a time, and never after half a line of progress.
void write_error_stream(const std::string& text, bool is_progress) {
  static std::mutex mutex;
  static bool shows_progress = false;
  const std::scoped_lock lock(mutex);
  std::fputs(((std::exchange(shows_progress, is_progress) ? "\r\x1b[K" : "") + text).c_str(), stderr);
}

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
  write_error_stream(lines, false);
}

void tell_error(std::string_view message) {
  write_error_stream(painted("gridfold: ", Paint::red, takes_colour(STDERR_FILENO)), false);
  tell(message);
}

// Wrapping is off while it draws, so a narrow terminal cuts the line instead of scrolling.
void show_progress(std::string_view line) {
  const pid_t foreground = ::tcgetpgrp(STDERR_FILENO);
  if (line.empty() || (foreground > 0 && foreground != ::getpgrp())) return write_error_stream("", false);
  std::string text = "\r\x1b[?7l";
  api::append_printable(text, line);
  write_error_stream(text + "\x1b[?7h", true);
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

Result<> write_highlighted(std::string text, std::initializer_list<std::pair<std::string_view, Paint>> words) {
  const auto is_edge = [&text](std::size_t at) {
    return at >= text.size() || std::isspace(static_cast<unsigned char>(text[at])) != 0;
  };
  for (const auto& [word, paint] : words) {
    const std::string shown = painted(word, paint, takes_colour(STDOUT_FILENO));
    for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + shown.size())) {
      if ((at == 0 || is_edge(at - 1)) && is_edge(at + word.size())) text.replace(at, word.size(), shown);
    }
  }
  return write_output(text);
}

}  // namespace gridfold::cli
