// A window on a file that arrives once, as a stream. What was read while looking the file over can be read again.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "agent/columns/spool.hpp"
#include "agent/ingest/import_request.hpp"

namespace gridfold {

inline constexpr std::size_t kMaxLineBytes = 2U << 20;  // Fits in a split beside a megabyte of other lines.

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

[[nodiscard]] inline std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

class Input {
 public:
  // This many line feeds follow the window, so that a scan needs no test for its end, and may read a word at a time.
  static constexpr std::size_t kPadding = 8;

  Input(const ByteSource& source, const std::filesystem::path& spool_folder);

  [[nodiscard]] std::span<char> window() { return {buffer_.data() + begin_, end_ - begin_}; }
  [[nodiscard]] std::string_view text() const { return {buffer_.data() + begin_, end_ - begin_}; }
  [[nodiscard]] bool holds_the_end() const { return holds_the_end_; }
  [[nodiscard]] bool is_at_end() const { return holds_the_end_ && begin_ == end_; }
  [[nodiscard]] bool source_failed() const { return source_failed_; }
  [[nodiscard]] const std::filesystem::path& spool_folder() const { return spool_folder_; }
  void consume(std::size_t bytes) { begin_ += bytes; }

  // Lengthens the window, which moves. Fails, naming `line`, where it already holds kMaxLineBytes.
  [[nodiscard]] Result<> extend(std::int64_t line);

  // Takes the next line off the window, without its line feed. Valid until the window moves; nullopt at the end.
  [[nodiscard]] Result<std::optional<std::string_view>> take_line(std::int64_t line);

  // Starts again from the first byte, with an empty window.
  void rewind();
  void stop_recording() { recording_ = false; }  // No rewinding after this.

 private:
  [[nodiscard]] Result<std::size_t> read(std::span<char> into);

  const ByteSource& source_;
  const std::filesystem::path spool_folder_;
  bool source_ended_ = false;
  bool source_failed_ = false;  // Or the recording did: either way bytes are lost.
  Spool recorded_;
  bool recording_ = true;
  std::uint64_t offset_ = 0;
  std::vector<char> buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  bool holds_the_end_ = false;
};

// An error about one line of the file. The import puts the file's name before it.
template <class... Args>
[[nodiscard]] Failure fail_at(std::int64_t line, fmt::format_string<Args...> format, Args&&... args) {
  return fail(Errc::bad_input, "line {}: {}", line, fmt::vformat(format, fmt::make_format_args(args...)));
}

// Refuses, by its first bytes, a file that is an archive, a spreadsheet or UTF-16.
[[nodiscard]] Result<> check_is_plain_text(std::string_view start);

}  // namespace gridfold
