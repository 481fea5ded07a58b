// Names a file's columns, finds the time among them, and gives the rows below the header.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "agent/ingest/csv_reader.hpp"
#include "agent/ingest/options.hpp"

namespace gridfold {

struct CsvLayout {
  char separator = ',';
  std::int64_t header_line = 0;
  std::int64_t first_data_line = 0;  // 0 where the file has only a header, and then nothing below is set.
  std::vector<std::string> header;   // As written.
  std::vector<std::string> names;    // Normal and renamed. Empty for a column with no header.
  std::size_t time_column = 0;
  std::optional<std::size_t> clock_column;  // The time of day, where the time column has only dates.
  bool numeric_time = false;
  std::vector<std::string> notes;

  [[nodiscard]] bool is_time(std::size_t column) const { return column == time_column || column == clock_column; }
  [[nodiscard]] std::optional<std::size_t> column_named(std::string_view name) const;
};

[[nodiscard]] Result<CsvLayout> find_layout(Input& input, const ImportOptions& options);

// The rows below the header, each with a cell for every column.
class DataRows {
 public:
  DataRows(Input& input, const CsvLayout& layout) : reader_(input, layout.separator), layout_(layout) {}

  [[nodiscard]] Result<bool> next();
  [[nodiscard]] std::span<const std::string_view> cells() const { return cells_; }
  [[nodiscard]] std::int64_t line() const { return reader_.line(); }
  [[nodiscard]] std::uint64_t bytes_read() const { return reader_.bytes_read(); }

 private:
  [[nodiscard]] Result<> fit_to_header();

  CsvReader reader_;
  const CsvLayout& layout_;
  std::span<const std::string_view> cells_;
  std::vector<std::string_view> fitted_;
};

}  // namespace gridfold
