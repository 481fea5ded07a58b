#include "agent/ingest/input.hpp"

#include <algorithm>
#include <cassert>
#include <cstring>
#include <utility>

namespace gridfold {
namespace {

constexpr std::size_t kWindowBytes = 128U << 10;  // Stays in the processor's cache; it grows only for a longer line.

}  // namespace

Input::Input(const ByteSource& source, const std::filesystem::path& spool_folder)
    : source_(source), spool_folder_(spool_folder), recorded_(spool_folder), buffer_(kWindowBytes + kPadding, '\n') {}

Result<> Input::extend(std::int64_t line) {
  std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  end_ -= std::exchange(begin_, 0);
  if (end_ >= kMaxLineBytes) {
    return fail(Errc::limit, "line {} is longer than the limit of {} MiB, or has a quote that is never closed", line,
                kMaxLineBytes >> 20);
  }
  if (end_ + kPadding == buffer_.size()) buffer_.resize(2 * end_ + kPadding);
  while (!holds_the_end_ && end_ + kPadding < buffer_.size()) {
    const Result<std::size_t> count = read(std::span(buffer_).subspan(end_, buffer_.size() - kPadding - end_));
    source_failed_ = !count;
    if (!count) return Failure(count.error());
    offset_ += *count;
    end_ += *count;
    holds_the_end_ = *count == 0;
  }
  std::fill_n(buffer_.data() + end_, kPadding, '\n');
  return {};
}

Result<std::size_t> Input::read(std::span<char> into) {
  if (offset_ < recorded_.size()) {
    into = into.first(static_cast<std::size_t>(std::min<std::uint64_t>(into.size(), recorded_.size() - offset_)));
    GRIDFOLD_TRY(recorded_.read(offset_, std::as_writable_bytes(into)));
    return into.size();
  }
  if (source_ended_) return 0;
  GRIDFOLD_ASSIGN(const std::size_t count, source_(into));
  source_ended_ = count == 0;
  if (recording_) GRIDFOLD_TRY(recorded_.append(std::as_bytes(into.first(count))));
  return count;
}

Result<std::optional<std::string_view>> Input::take_line(std::int64_t line) {
  while (text().find('\n') == std::string_view::npos && !holds_the_end_) GRIDFOLD_TRY(extend(line));
  if (text().empty()) return std::nullopt;
  const std::string_view taken = text().substr(0, text().find('\n'));
  consume(std::min(text().size(), taken.size() + 1));
  return taken;
}

void Input::rewind() {
  assert(recording_);
  offset_ = begin_ = end_ = 0;
  holds_the_end_ = false;
  std::fill_n(buffer_.data(), kPadding, '\n');
}

Result<> check_is_plain_text(std::string_view start) {
  constexpr std::pair<std::string_view, std::string_view> kOtherForms[] = {
      {"\x28\xB5\x2F\xFD", "is compressed with zstd; unpack it first"},
      {"PK\x03\x04", "is a zip archive or a spreadsheet; unpack it, or save it as CSV"},
      {"\xD0\xCF\x11\xE0", "is a spreadsheet; save it as CSV"},
      {"\xFF\xFE", "is UTF-16; say --encoding utf-16"},
      {"\xFE\xFF", "is UTF-16; say --encoding utf-16"},
  };
  for (const auto& [mark, words] : kOtherForms) {
    if (start.starts_with(mark)) return fail(Errc::unsupported, "the file {}", words);
  }
  return {};
}

}  // namespace gridfold
