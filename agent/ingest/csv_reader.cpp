#include "agent/ingest/csv_reader.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "schema/limits.hpp"

namespace gridfold {
namespace {

constexpr std::uint64_t kEachByte = 0x0101010101010101;
static_assert(std::endian::native == std::endian::little, "find_stop takes the lowest byte of a word for the first");

// The lowest set bit is in the first byte of `word` that equals `c`.
constexpr std::uint64_t bytes_equal(std::uint64_t word, char c) {
  const std::uint64_t difference = word ^ (kEachByte * static_cast<unsigned char>(c));
  return (difference - kEachByte) & ~difference & (kEachByte << 7);
}

inline const char* find_stop(const char* from, char separator) {
  for (;; from += sizeof(std::uint64_t)) {
    std::uint64_t word = 0;
    std::memcpy(&word, from, sizeof word);
    const std::uint64_t stops = bytes_equal(word, separator) | bytes_equal(word, '\n') | bytes_equal(word, '\r');
    if (stops != 0) return from + std::countr_zero(stops) / 8;
  }
}

}  // namespace

CsvReader::CsvReader(Input& input, char separator)
    : input_(input), separator_(separator), cells_(kMaxColumns), quoted_(kMaxColumns) {
  input_.rewind();
}

Result<bool> CsvReader::next() {
  while (!input_.is_at_end()) {
    const Scan scan = scan_record();
    if (scan == Scan::too_wide) return fail(Errc::limit, "line {} has more than {} columns", next_line_, kMaxColumns);
    if (scan == Scan::cut_short) {
      if (input_.holds_the_end()) return fail_at(next_line_, "a quote is never closed; close it or remove it");
      GRIDFOLD_TRY(input_.extend(next_line_));
    } else if (!std::ranges::all_of(cells(), &std::string_view::empty)) {
      return true;
    }
  }
  return false;
}

inline std::string_view CsvReader::trimmed(std::string_view text) const {
  while (!text.empty() && is_padding(text.back())) text.remove_suffix(1);
  while (!text.empty() && is_padding(text.front())) text.remove_prefix(1);
  return text;
}

CsvReader::Scan CsvReader::scan_record() {
  const std::string_view text = input_.text();
  const char* const end = text.data() + text.size();
  const char* at = text.data();
  if (text.starts_with(kByteOrderMark)) at += kByteOrderMark.size();  // On any line, since files get joined.
  cells_with_quotes_.clear();
  inner_line_ends_ = 0;
  ++scans_;
  // In locals, which a store to a cell cannot change.
  const char separator = separator_;
  std::string_view* const cells = cells_.data();
  std::size_t width = 0;
  for (;; ++at) {
    const char* const stop = find_stop(at, separator);
    if (static_cast<unsigned char>(*at) > '"' && (stop == at || static_cast<unsigned char>(stop[-1]) > ' ')) {
      cells[width++] = {at, stop};
      at = stop;
    } else {
      width_ = width;
      at = scan_padded(at, end);
      if (at == nullptr) return Scan::cut_short;
      ++width;
    }
    if (*at != separator) break;
    if (width == kMaxColumns) return Scan::too_wide;
  }
  width_ = width;
  at += at[0] == '\r' && at[1] == '\n' ? 2 : 1;
  if (at > end && !input_.holds_the_end()) return Scan::cut_short;

  if (!cells_with_quotes_.empty()) undouble_quotes();
  const auto length = static_cast<std::size_t>(std::min(at, end) - text.data());
  input_.consume(length);
  bytes_read_ += length;
  line_ = std::exchange(next_line_, next_line_ + 1 + inner_line_ends_);
  return Scan::whole;
}

// Returns the separator or line end after the cell, or null where the window lacks a closing quote.
const char* CsvReader::scan_padded(const char* at, const char* end) {
  while (is_padding(*at)) ++at;
  if (*at == '"') return scan_quoted(at, end);
  const char* const stop = find_stop(at, separator_);
  cells_[width_] = trimmed({at, stop});
  return stop;
}

const char* CsvReader::scan_quoted(const char* quote, const char* end) {
  const char* close = std::find(quote + 1, end, '"');
  const char* const first_quote = close;
  while (close < end && close[1] == '"') close = std::find(close + 2, end, '"');
  if (close == end) return nullptr;
  const char* stop = close + 1;
  while (is_padding(*stop)) ++stop;
  if (stop != find_stop(stop, separator_)) {  // Text follows the quotes, so they are part of it.
    cells_[width_] = trimmed({quote, find_stop(quote, separator_)});
    return find_stop(quote, separator_);
  }
  if (close != first_quote) cells_with_quotes_.push_back(width_);
  inner_line_ends_ += std::count(quote, close, '\n');
  quoted_[width_] = {{quote + 1, close}, scans_};
  cells_[width_] = trimmed({quote + 1, close});
  return stop;
}

void CsvReader::undouble_quotes() {
  const std::span<char> window = input_.window();
  for (const std::size_t index : cells_with_quotes_) {
    const std::string_view cell = quoted_[index].text;
    char* const out = window.data() + (cell.data() - window.data());
    std::size_t size = 0;
    for (std::size_t i = 0; i < cell.size(); i += out[size++] == '"' ? 2 : 1) out[size] = cell[i];
    quoted_[index].text = cell.substr(0, size);
    cells_[index] = trimmed(quoted_[index].text);
  }
}

}  // namespace gridfold
