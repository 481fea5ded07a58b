#include "agent/ingest/csv_layout.hpp"

#include <algorithm>

#include "agent/columns/table.hpp"
#include "agent/ingest/csv_head.hpp"
#include "agent/ingest/names.hpp"
#include "agent/ingest/utf8.hpp"
#include "schema/limits.hpp"
#include "schema/text.hpp"

namespace gridfold {
namespace {

constexpr std::ptrdiff_t kWideColumns = 12;  // So many headers that are times of day make a wide file.

using Records = std::span<const CsvRecord>;

Result<> name_columns(CsvLayout& layout, const ImportOptions& options) {
  for (const std::string& header : layout.header) {
    if (!is_utf8(header)) return fail_at(layout.header_line, "{} {}", shown(header), kSaveAsUtf8);
    layout.names.push_back(normal_name(header));
  }
  const std::vector<std::string> normal = layout.names;
  for (const auto& [from, to] : options.renames) {
    auto column = std::ranges::find(layout.header, from) - layout.header.begin();
    if (column == std::ssize(normal)) column = std::ranges::find(normal, normal_name(from)) - normal.begin();
    if (column == std::ssize(normal)) {
      return fail(Errc::usage, "--rename: there is no column {}; {}", shown(from),
                  suggest(normal_name(from), normal, "columns"));
    }
    layout.names[static_cast<std::size_t>(column)] = to;
  }
  return {};
}

Result<> check_names(const CsvLayout& layout) {
  for (std::size_t column = 0; column < layout.names.size(); ++column) {
    const std::string& name = layout.names[column];
    if (layout.is_time(column) || layout.header[column].empty()) continue;
    const char* fault = nullptr;
    if (name.empty() || name.size() > kMaxNameBytes) fault = "gives no usable column name";
    if (name == kTimeColumn || name == kNodeColumn) fault = "is the name of a column that every table has";
    if (!name.empty() && layout.column_named(name) != column) fault = "gives the same column name as an earlier header";
    if (fault == nullptr) continue;
    return fail_at(layout.header_line, "the header {} {}; give it another with --rename {}",
                   shown(layout.header[column]), fault, shown(layout.header[column] + "=NAME"));
  }
  return {};
}

// The cells of one column that are not empty.
std::vector<std::string_view> cells_of(Records rows, std::size_t column) {
  std::vector<std::string_view> cells;
  for (const CsvRecord& row : rows) {
    if (column < row.cells.size() && !row.cells[column].empty()) cells.emplace_back(row.cells[column]);
  }
  return cells;
}

// What speaks for a column as the time of the readings, the weightiest first.
struct TimeMerits {
  bool has_stamps = false;
  bool is_named_ts = false;
  bool is_primary = false;
  bool varies = false;
  bool is_written_out = false;
  bool has_time_of_day = false;
  bool is_named_time = false;

  [[nodiscard]] auto rank() const {
    return std::tie(has_stamps, is_named_ts, is_primary, varies, is_written_out, has_time_of_day, is_named_time);
  }
};

TimeMerits merits_of(const std::string& name, std::span<const std::string_view> cells) {
  TimeMerits merits{.is_named_ts = name == kTimeColumn,
                    .is_primary = !names_a_secondary_time(name),
                    .is_named_time = names_a_time(name)};
  std::size_t stamps = 0;
  for (const std::string_view cell : cells) {
    std::optional<CellStamp> stamp = parse_any_stamp(cell);
    merits.is_written_out = merits.is_written_out || stamp;
    if (!stamp && (name.empty() || merits.is_named_time) && is_numeric_stamp(cell)) stamp = parse_numeric_stamp(cell);
    if (!stamp) continue;
    ++stamps;
    merits.varies = merits.varies || cell != cells[0];
    merits.has_time_of_day = merits.has_time_of_day || stamp->stamp.local % kNanosPerDay != 0 || stamp->stamp.offset;
  }
  merits.has_stamps = stamps > 0 && (merits.is_named_time || 2 * stamps >= cells.size());
  return merits;
}

Failure refuse_for_no_time(const CsvLayout& layout, const CsvRecord& row) {
  for (std::size_t column = 0; column < std::min(layout.names.size(), row.cells.size()); ++column) {
    if (!names_a_time(layout.names[column])) continue;
    return fail_at(row.line, "{} in column {} is not a date; write it like 2024-01-31 18:30:00",
                   shown(row.cells[column]), layout.names[column]);
  }
  return fail_at(row.line,
                 "no column holds a date; name a column of seconds since 1970 with --rename NAME=ts, or import lines "
                 "of text with --text");
}

// Beside the dates, or named for it: a day's `peak_time` further along is a value.
std::optional<std::size_t> find_clock(const CsvLayout& layout, Records rows) {
  std::optional<std::size_t> clock;
  for (std::size_t column = 0; column < layout.names.size(); ++column) {
    const bool is_beside = column + 1 == layout.time_column || column == layout.time_column + 1;
    if (!is_beside && !names_a_clock(layout.names[column])) continue;
    if (std::ranges::none_of(cells_of(rows, column), [](auto cell) { return parse_clock(cell).has_value(); })) continue;
    if (!clock || names_a_secondary_time(layout.names[*clock])) clock = column;
  }
  return clock;
}

Result<> find_time(CsvLayout& layout, Records rows) {
  TimeMerits best;
  for (std::size_t column = 0; column < layout.names.size(); ++column) {
    const TimeMerits merits = merits_of(layout.names[column], cells_of(rows, column));
    if (merits.rank() <= best.rank()) continue;
    best = merits;
    layout.time_column = column;
  }
  if (!best.has_stamps) return refuse_for_no_time(layout, rows[0]);
  layout.numeric_time = !best.is_written_out;
  if (!best.has_time_of_day) layout.clock_column = find_clock(layout, rows);
  return {};
}

Result<> check_is_long(const CsvLayout& layout, Records rows) {
  const auto is_time_of_day = [](std::string_view header) {
    return parse_clock(header.substr(0, header.find_first_of(" -"))) || parse_number(header, DecimalMark::point);
  };
  const bool has_only_dates =
      !layout.clock_column && !merits_of("", cells_of(rows, layout.time_column)).has_time_of_day;
  if (!has_only_dates || std::ranges::count_if(layout.header, is_time_of_day) < kWideColumns) return {};
  return fail(Errc::unsupported,
              "line {}: there is a column for each time of day; reshape the file to one row a reading",
              layout.header_line);
}

}  // namespace

std::optional<std::size_t> CsvLayout::column_named(std::string_view name) const {
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (names[column] == name && !is_time(column)) return column;
  }
  return std::nullopt;
}

Result<CsvLayout> find_layout(Input& input, const ImportOptions& options) {
  GRIDFOLD_ASSIGN(const CsvHead head, find_head(input));
  CsvLayout layout{
      .separator = head.separator, .header_line = head.header.line, .header = head.header.cells, .notes = head.notes};
  if (head.rows.empty()) return layout;
  layout.first_data_line = head.rows[0].line;
  GRIDFOLD_TRY(name_columns(layout, options));
  GRIDFOLD_TRY(find_time(layout, head.rows));
  GRIDFOLD_TRY(check_is_long(layout, head.rows));
  GRIDFOLD_TRY(check_names(layout));
  return layout;
}

Result<bool> DataRows::next() {
  while (true) {
    GRIDFOLD_ASSIGN(const bool more, reader_.next());
    if (!more) return false;
    cells_ = reader_.cells();
    // Files that were joined repeat their header.
    if (line() < layout_.first_data_line || std::ranges::equal(cells_, layout_.header)) continue;
    if (cells_.size() != layout_.header.size()) GRIDFOLD_TRY(fit_to_header());
    return true;
  }
}

// A separator at the end of the header, or of a row, adds only empty cells.
Result<> DataRows::fit_to_header() {
  const std::size_t width = layout_.header.size();
  const std::size_t shared = std::min(width, cells_.size());
  const auto is_empty = [](std::string_view cell) { return cell.empty(); };
  if (!std::ranges::all_of(cells_.subspan(shared), is_empty) ||
      !std::ranges::all_of(std::span(layout_.header).subspan(shared), is_empty)) {
    return fail_at(
        line(), "the row that starts with {} has {} {}, but the header in line {} has {}; {}", shown(cells_[0]),
        cells_.size(), cells_.size() == 1 ? "cell" : "cells", layout_.header_line, width,
        cells_.size() > width ? "put a value that holds the separator in quotes" : "complete the row or remove it");
  }
  fitted_.assign(cells_.begin(), cells_.end());
  fitted_.resize(width);
  cells_ = fitted_;
  return {};
}

}  // namespace gridfold
