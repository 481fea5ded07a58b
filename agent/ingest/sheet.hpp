// A file of readings as rows of cells under named columns. Every format's reader gives one, and shares all the rest.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "agent/columns/column.hpp"
#include "agent/ingest/input.hpp"
#include "agent/ingest/options.hpp"

namespace gridfold {

class SheetRows {
 public:
  virtual ~SheetRows() = default;

  [[nodiscard]] virtual Result<bool> next() = 0;  // False at the end.

  // Valid until `next`.
  [[nodiscard]] std::span<const std::string_view> cells() const { return cells_; }
  [[nodiscard]] std::int64_t line() const { return line_; }               // Where the row starts, from 1.
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }  // About as many as the cells so far had.

  // All that stands between a cell's quotes, where it has them.
  [[nodiscard]] virtual std::optional<std::string_view> quoted(std::size_t /*column*/) const { return std::nullopt; }

 protected:
  std::span<const std::string_view> cells_;
  std::int64_t line_ = 0;
  std::uint64_t bytes_read_ = 0;
};

struct KeptRow {
  std::int64_t line = 0;
  std::vector<std::string> cells;
};

struct Sheet {
  // From the reader.
  std::function<std::unique_ptr<SheetRows>(Input&)> open;  // From the first row, each with a cell for every column.
  std::vector<std::string> header;                         // As written. Empty where the file has no rows.
  std::int64_t header_line = 1;
  bool header_is_made_up = false;
  bool between_commas = false;
  bool quotes_mark_text = false;   // A cell in quotes is text as it stands, even "007" or "".
  std::vector<std::string> units;  // By column, where a row of the file states them.
  std::vector<std::string> notes;

  // From a format that states more than CSV does. With `types`, text is taken as it is, and NULL is a cell of no data.
  std::vector<std::optional<Type>> types;
  std::optional<std::vector<std::size_t>> key;
  bool ends_with_time = false;

  // From `name_columns`.
  std::vector<std::string> names;  // Normal and renamed. Empty for a column with no header, or one left out.
  std::vector<bool> left_out;
  std::size_t time_column = 0;
  std::optional<std::size_t> clock_column;                    // The time of day, where the time column has only dates.
  enum class Clock : std::uint8_t { written, hour, period };  // 18:30; 0 to 23; the day's intervals, counted from 1.
  Clock clock = Clock::written;
  bool numeric_time = false;
  bool only_dates = false;

  [[nodiscard]] bool is_typed() const { return !types.empty(); }
  [[nodiscard]] bool is_time(std::size_t column) const { return column == time_column || column == clock_column; }
  [[nodiscard]] std::optional<std::size_t> column_named(std::string_view name) const;

  // Since midnight, for a cell of the clock column. `interval` is a period's length.
  [[nodiscard]] std::optional<Stamp> clock_in(std::string_view cell, std::int64_t interval) const;

  // nullopt for NULL.
  [[nodiscard]] std::optional<std::string_view> text_in(const SheetRows& row, std::size_t column,
                                                        bool keeps_quoted) const {
    if (const auto text = keeps_quoted ? row.quoted(column) : std::nullopt) return text;
    const std::string_view cell = row.cells()[column];
    return (is_typed() ? cell.data() == nullptr : cell.empty()) ? std::nullopt : std::optional(cell);
  }
};

// Fills `names` and `left_out` from the header, --rename and --skip.
[[nodiscard]] Result<> give_names(Sheet& sheet, const ImportOptions& options);

// Names the columns and finds the time among them, by the first rows, of which there is at least one.
[[nodiscard]] Result<> name_columns(Sheet& sheet, std::span<const KeptRow> rows, const ImportOptions& options);

// The same, for a reader that has kept no rows.
[[nodiscard]] Result<Sheet> with_names(Sheet sheet, Input& input, const ImportOptions& options);

}  // namespace gridfold
