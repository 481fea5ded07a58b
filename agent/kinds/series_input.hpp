// Numeric columns of a table of readings, as kinds read them: series by series, in order of time.
#pragma once

#include <cmath>

#include "agent/kinds/kind.hpp"

namespace gridfold {

// The table that a job names, with only the value columns of its --column, or else all numeric ones, and in its zone.
[[nodiscard]] Result<TableSchema> numeric_source(const PlanRequest& request, std::string_view kind);

// The same from a peer's plan.
[[nodiscard]] Result<TableSchema> decode_numeric_source(ByteView bytes);

// The key columns, `ts`, and the values.
[[nodiscard]] Scan series_scan(const TableSchema& source);

// Errc::corrupt unless the split has just these columns.
[[nodiscard]] Result<Batch> decode_split(const Split& split, std::span<const Field> columns);

// Where each run of one series in rising time ends. `rows` are of a `series_scan`.
[[nodiscard]] std::vector<std::size_t> series_ends(const Batch& rows, std::size_t key_columns);

// NaN where there is none to compute with: NULL, or so large that a sum of squares could overflow.
[[nodiscard]] inline double reading_at(const Column& numbers, std::size_t row) {
  constexpr double kLargestReading = 1e100;
  const double value = numbers.number(row);
  return !numbers.is_null(row) && std::abs(value) <= kLargestReading ? value : std::nan("");
}

// Which of the spans since 1970 a time is in, and how far.
struct TimeInSpan {
  std::int64_t span;
  std::int64_t offset;
};
[[nodiscard]] constexpr TimeInSpan place_in_spans(std::int64_t time, std::int64_t length) {
  const std::int64_t rest = time % length;
  return rest < 0 ? TimeInSpan{time / length - 1, rest + length} : TimeInSpan{time / length, rest};
}

}  // namespace gridfold
