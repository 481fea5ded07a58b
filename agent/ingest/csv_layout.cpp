#include "agent/ingest/csv_layout.hpp"

#include <algorithm>
#include <utility>

#include "agent/columns/table.hpp"
#include "agent/ingest/names.hpp"
#include "agent/ingest/utf8.hpp"
#include "schema/limits.hpp"
#include "schema/text.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kHeadRecords = 100;  // The header is looked for among these.
constexpr std::uint64_t kHeadBytes = 256U << 10;
constexpr std::size_t kWideColumns = 12;  // So many headers that are times of day make a wide file.

struct Record {
  std::int64_t line;
  std::vector<std::string> cells;
};
using Records = std::span<const Record>;

std::optional<CellStamp> any_stamp(std::string_view cell) {
  const std::optional<CellStamp> stamp = parse_stamp(cell, DateOrder::day_first);
  return stamp ? stamp : parse_stamp(cell, DateOrder::month_first);
}

bool is_number(std::string_view cell) {
  return is_all_digits(cell) || parse_number(cell, DecimalMark::point) || parse_number(cell, DecimalMark::comma);
}

bool has_stamp(const Record& record) {
  const auto is_stamp = [](const std::string& cell) {
    return any_stamp(cell) || (cell.size() >= 8 && parse_numeric_stamp(cell));
  };
  return record.cells.size() > 1 && !record.cells[0].starts_with('#') && std::ranges::any_of(record.cells, is_stamp);
}

bool is_words(const Record& record) { return !has_stamp(record) && std::ranges::none_of(record.cells, is_number); }

// Fails only where the source does: a record that this separator cannot split ends the list.
Result<std::vector<Record>> read_head(Input& input, char separator) {
  std::vector<Record> head;
  for (CsvReader reader(input, separator);
       head.size() < kHeadRecords && (head.size() < 3 || reader.bytes_read() < kHeadBytes);) {
    const Result<bool> more = reader.next();
    if (!more && (head.empty() || (more.error().code != Errc::bad_input && more.error().code != Errc::limit))) {
      return Failure(more.error());
    }
    if (!more.value_or(false)) break;
    head.push_back({reader.line(), {reader.cells().begin(), reader.cells().end()}});
  }
  return head;
}

// The separator that frees the most stamps; failing that, the one that splits the first lines most.
Result<std::vector<Record>> choose_separator(Input& input, char& chosen) {
  Result<std::vector<Record>> best;
  std::pair<std::ptrdiff_t, std::size_t> best_score(-1, 0);
  for (const char separator : {',', ';', '\t', '|'}) {
    Result<std::vector<Record>> head = read_head(input, separator);
    if (!head && (separator == ',' || head.error().code != Errc::bad_input)) return head;
    if (!head) continue;
    std::size_t width = 0;
    for (const Record& record : *head) width = std::max(width, has_stamp(record) ? 0 : record.cells.size());
    const std::pair score(width > 1 || separator == ',' ? std::ranges::count_if(*head, has_stamp) : 0, width);
    if (score <= best_score) continue;
    best_score = score;
    best = std::move(head);
    chosen = separator;
  }
  return best;
}

// Of a title, a row of group names, the header and a row of units, the header is the fullest.
const Record* header_among(Records above, const Record& data) {
  const auto score = [&data](const Record& record) {
    const auto filled = std::ranges::count_if(record.cells, [](const auto& cell) { return !is_missing_mark(cell); });
    const bool says_time = std::ranges::any_of(
        record.cells, [](const auto& cell) { return names_a_time(normal_name(cell)) && cell != "UTC"; });
    return std::tuple(is_words(record), record.cells.size() == data.cells.size() || says_time, filled, says_time);
  };
  const Record* header = nullptr;
  for (const Record& record : above) {
    if (record.cells.size() > 1 && (header == nullptr || score(record) >= score(*header))) header = &record;
  }
  if (header == nullptr || header->cells.size() == data.cells.size()) return header;
  // The last row may be a header with numbers for names, below a title.
  return above.back().cells.size() == data.cells.size() && !is_words(above.back()) && !std::get<3>(score(*header))
             ? &above.back()
             : header;
}

// The first stamp may be in a line or two about the export, which then have another shape than the table below.
Records without_preamble(Records head) {
  const auto first = std::ranges::find_if(head, has_stamp);
  const auto words = std::find_if(first, head.end(), is_words);
  const auto data = std::find_if(words, head.end(), has_stamp);
  if (data == head.end()) return head;
  const auto shape = [](const Record& record) {
    return std::ranges::count_if(record.cells, [](const auto& cell) { return !cell.empty(); });
  };
  const bool headed = std::any_of(head.begin(), first, [&](const Record& record) {
    return shape(record) >= shape(*first) && record.cells.size() == first->cells.size();
  });
  const bool is_preamble = !headed || (words - first <= 2 && first->cells.size() != data->cells.size());
  return is_preamble ? Records(words, head.end()) : head;
}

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

// How much a column looks like the time of the readings; 0 for not at all.
int time_score(const std::string& name, std::size_t column, Records rows) {
  int score = 0;
  std::size_t stamps = 0;
  std::size_t filled = 0;
  for (const Record& row : rows) {
    if (column >= row.cells.size() || row.cells[column].empty()) continue;
    const std::string& cell = row.cells[column];
    std::optional<CellStamp> stamp = any_stamp(cell);
    if (!stamp && (name.empty() || names_a_time(name)) && cell.size() >= 8) stamp = parse_numeric_stamp(cell);
    ++filled;
    stamps += stamp ? 1 : 0;
    if (stamp && stamp->has_time) score |= 4;
    if (column < rows[0].cells.size() && cell != rows[0].cells[column]) score |= 8;
  }
  if (stamps == 0 || (2 * stamps < filled && !names_a_time(name))) return 0;
  return 1 + score + (names_a_time(name) ? 2 : 0) + (names_a_secondary_time(name) ? 0 : 16) +
         (name == kTimeColumn ? 32 : 0);
}

Result<> find_time(CsvLayout& layout, Records rows) {
  int best = 0;
  for (std::size_t column = 0; column < layout.names.size(); ++column) {
    const int score = time_score(layout.names[column], column, rows);
    if (score > std::exchange(best, std::max(best, score))) layout.time_column = column;
  }
  if (best == 0) {
    const auto named =
        static_cast<std::size_t>(std::ranges::find_if(layout.names, names_a_time) - layout.names.begin());
    if (named < layout.names.size() && named < rows[0].cells.size()) {
      return fail_at(rows[0].line, "{} in column {} is not a date; write it like 2024-01-31 18:30:00",
                     shown(rows[0].cells[named]), layout.names[named]);
    }
    return fail_at(rows[0].line,
                   "no column holds a date; name a column of seconds since 1970 with --rename NAME=ts, or import lines "
                   "of text with --text");
  }
  const auto any_cell = [rows](std::size_t column, auto test) {
    return std::ranges::any_of(rows,
                               [&](const Record& row) { return column < row.cells.size() && test(row.cells[column]); });
  };
  layout.numeric_time = !any_cell(layout.time_column, [](const auto& cell) { return any_stamp(cell).has_value(); });
  const auto time_of_day = [&](const std::string& cell) {
    const CellStamp stamp = (layout.numeric_time ? parse_numeric_stamp(cell) : any_stamp(cell)).value_or(CellStamp{});
    return stamp.stamp.local % kNanosPerDay != 0 || stamp.stamp.offset;
  };
  if (any_cell(layout.time_column, time_of_day)) return {};
  for (std::size_t column = 0; column < layout.names.size(); ++column) {
    if (!any_cell(column, [](const auto& cell) { return parse_clock(cell).has_value(); })) continue;
    if (!layout.clock_column || names_a_secondary_time(layout.names[*layout.clock_column]))
      layout.clock_column = column;
  }
  return {};
}

Result<> check_is_long(const CsvLayout& layout) {
  const auto is_time_of_day = [](std::string_view header) {
    return parse_clock(header.substr(0, header.find_first_of(" -"))) ||
           parse_number(header, DecimalMark::point).value_or(99) <= 48;
  };
  if (static_cast<std::size_t>(std::ranges::count_if(layout.header, is_time_of_day)) < kWideColumns) return {};
  return fail(Errc::unsupported,
              "line {}: there is a column for each time of day; reshape the file to one row a reading",
              layout.header_line);
}

Result<> check_is_csv(std::string_view start) {
  GRIDFOLD_TRY(check_is_plain_text(start));
  if (start.find('\0') != start.npos)
    return fail(Errc::unsupported, "the file is binary or UTF-16; save it as CSV in UTF-8");
  const std::string_view text = start.substr(std::min(start.size(), start.find_first_not_of("\xEF\xBB\xBF \t\r\n[")));
  if (text.starts_with('{')) return fail(Errc::unsupported, "the file is JSON; convert it to CSV");
  return {};
}

}  // namespace

std::optional<std::size_t> CsvLayout::column_named(std::string_view name) const {
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (names[column] == name && !is_time(column)) return column;
  }
  return std::nullopt;
}

Result<CsvLayout> find_layout(Input& input, const ImportOptions& options) {
  GRIDFOLD_TRY(input.extend(1));
  GRIDFOLD_TRY(check_is_csv(input.text()));
  CsvLayout layout;
  GRIDFOLD_ASSIGN(const std::vector<Record> whole_head, choose_separator(input, layout.separator));
  if (whole_head.empty()) return fail(Errc::bad_input, "the file is empty");

  const Records head = without_preamble(whole_head);
  auto data = std::ranges::find_if(head, has_stamp);
  if (data == head.end()) data = std::find_if_not(head.begin() + 1, head.end(), is_words);
  const Record* header = data == head.end() ? &head.front() : header_among({head.begin(), data}, *data);
  if (header == nullptr && has_stamp(*data)) {
    return fail(Errc::unsupported,
                "line {} holds a reading, but no header is above it; add a line that names the columns", data->line);
  }
  if (header == nullptr) header = &head.front();
  layout.header = header->cells;
  layout.header_line = header->line;
  if (header != &whole_head.front())
    layout.notes.push_back(fmt::format("Skipped what is above the header in line {}.", header->line));

  // One row of words below the header gives units. Anything else there is read, and so refused if it is no reading.
  Records rows = head.subspan(static_cast<std::size_t>(header - head.data()) + 1);
  if (rows.size() > 1 && is_words(rows[0]) && has_stamp(rows[1]) &&
      std::ranges::none_of(rows[0].cells, [](const auto& cell) { return is_all_digits(cell.substr(0, 1)); })) {
    layout.notes.push_back(fmt::format("Skipped line {}, which has only words, as a row of units.", rows[0].line));
    rows = rows.subspan(1);
  }
  if (rows.empty()) {
    // The head also ends at a record that cannot be split; reading on says why.
    layout.first_data_line = header->line + 1;
    GRIDFOLD_TRY(DataRows(input, layout).next());
    layout.first_data_line = 0;
    if (layout.header.size() > 1 && is_words(*header)) return layout;
    return fail_at(header->line, "this is no header of a table; import lines of text with --text");
  }
  layout.first_data_line = rows[0].line;
  GRIDFOLD_TRY(name_columns(layout, options));
  GRIDFOLD_TRY(check_is_long(layout));
  GRIDFOLD_TRY(find_time(layout, rows));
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
