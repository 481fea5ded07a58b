// Splits a file into records and cells: RFC 4180 with any separator and line end, and with padding trimmed.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "agent/ingest/input.hpp"

namespace gridfold {

class CsvReader {
 public:
  // Reads `input` from its first byte.
  CsvReader(Input& input, char separator);

  // Moves to the next record that has a cell that is not empty. False at the end.
  [[nodiscard]] Result<bool> next();

  // Valid until `next`.
  [[nodiscard]] std::span<const std::string_view> cells() const { return {cells_.data(), width_}; }
  [[nodiscard]] std::int64_t line() const { return line_; }  // Where the record starts, from 1.
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }

  // With its padding, if the cell is in quotes.
  [[nodiscard]] std::optional<std::string_view> quoted(std::size_t column) const {
    return quoted_[column].scan == scans_ ? std::optional(quoted_[column].text) : std::nullopt;
  }

 private:
  struct Quoted {
    std::string_view text;
    std::uint64_t scan = 0;  // The one that found it, so that nothing need be cleared.
  };
  enum class Scan : std::uint8_t { whole, cut_short, too_wide };
  [[nodiscard]] Scan scan_record();
  [[nodiscard]] const char* scan_quoted(const char* quote, const char* end);
  [[nodiscard]] const char* scan_padded(const char* at, const char* end);
  [[nodiscard]] bool is_padding(char c) const { return c == ' ' || (c == '\t' && separator_ != '\t'); }
  [[nodiscard]] std::string_view trimmed(std::string_view text) const;
  void undouble_quotes();

  Input& input_;
  const char separator_;
  std::vector<std::string_view> cells_;
  std::size_t width_ = 0;
  std::vector<Quoted> quoted_;
  std::uint64_t scans_ = 0;
  std::vector<std::size_t> cells_with_quotes_;
  std::int64_t line_ = 0;
  std::int64_t next_line_ = 1;
  std::int64_t inner_line_ends_ = 0;
  std::uint64_t bytes_read_ = 0;
};

}  // namespace gridfold
