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
  std::vector<std::string> notes;

  // From a format that states more than CSV does. With `types`, text is taken as it is, and NULL is a cell of no data.
  std::vector<std::optional<Type>> types;
  std::optional<std::vector<std::size_t>> key;
  bool ends_with_time = false;

  // From `name_columns`.
  std::vector<std::string> names;  // Normal and renamed. Empty for a column with no header, or one left out.
  std::vector<bool> left_out;
  std::size_t time_column = 0;
  std::optional<std::size_t> clock_column;  // The time of day, where the time column has only dates.
  bool numeric_time = false;
  bool only_dates = false;

  [[nodiscard]] bool is_typed() const { return !types.empty(); }
  [[nodiscard]] bool is_time(std::size_t column) const { return column == time_column || column == clock_column; }
  [[nodiscard]] std::optional<std::size_t> column_named(std::string_view name) const;
};

// Names the columns and finds the time among them, by the first rows, of which there is at least one.
[[nodiscard]] Result<> name_columns(Sheet& sheet, std::span<const KeptRow> rows, const ImportOptions& options);

// The same, for a reader that has kept no rows.
[[nodiscard]] Result<Sheet> with_names(Sheet sheet, Input& input, const ImportOptions& options);

}  // namespace gridfold
