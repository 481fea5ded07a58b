#include "agent/ingest/sheet.hpp"

#include <algorithm>

#include "agent/columns/stamp_scanner.hpp"
#include "agent/columns/table.hpp"
#include "agent/ingest/names.hpp"
#include "agent/ingest/utf8.hpp"
#include "schema/limits.hpp"
#include "schema/text.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kNamingRows = 100;
constexpr std::uint64_t kNamingBytes = 1U << 20;

using KeptRows = std::span<const KeptRow>;

// By its header as written, or else as its name would be.
Result<std::size_t> find_column(const Sheet& sheet, std::span<const std::string> normal, std::string_view option,
                                std::string_view typed) {
  auto column = std::ranges::find(sheet.header, typed) - sheet.header.begin();
  if (column == std::ssize(normal)) column = std::ranges::find(normal, normal_name(typed)) - normal.begin();
  if (column < std::ssize(normal)) return static_cast<std::size_t>(column);
  return fail(Errc::usage, "{}: there is no column {}; {}", option, shown(typed),
              suggest(normal_name(typed), normal, "columns"));
}

Result<> check_names(const Sheet& sheet) {
  for (std::size_t column = 0; column < sheet.names.size(); ++column) {
    const std::string& name = sheet.names[column];
    if (sheet.is_time(column) || sheet.header[column].empty() || sheet.left_out[column]) continue;
    const char* fault = nullptr;
    if (name.empty() || name.size() > kMaxNameBytes) fault = "gives no usable column name";
    if (name == kTimeColumn || name == kNodeColumn) fault = "is the name of a column that every table has";
    if (!name.empty() && sheet.column_named(name) != column) fault = "gives the same column name as an earlier header";
    if (fault == nullptr) continue;
    return fail_at(sheet.header_line, "the header {} {}; give it another with --rename {}, or leave it out with --skip",
                   shown(sheet.header[column]), fault, shown(sheet.header[column] + "=NAME"));
  }
  return {};
}

// The cells of one column that are not empty.
std::vector<std::string_view> cells_of(KeptRows rows, std::size_t column) {
  std::vector<std::string_view> cells;
  for (const KeptRow& row : rows) {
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

TimeMerits merits_of(const std::string& name, bool is_made_up, std::span<const std::string_view> cells) {
  TimeMerits merits{.is_named_ts = name == kTimeColumn,
                    .is_primary = !names_a_secondary_time(name),
                    .is_named_time = names_a_time(name)};
  std::size_t stamps = 0;
  for (const std::string_view cell : cells) {
    std::optional<CellStamp> stamp = parse_any_stamp(cell);
    merits.is_written_out = merits.is_written_out || stamp;
    if (!stamp && (name.empty() || is_made_up || merits.is_named_time) && is_numeric_stamp(cell))
      stamp = parse_numeric_stamp(cell);
    if (!stamp) continue;
    ++stamps;
    merits.varies = merits.varies || cell != cells[0];
    merits.has_time_of_day = merits.has_time_of_day || stamp->stamp.local % kNanosPerDay != 0 || stamp->stamp.offset;
  }
  merits.has_stamps = stamps > 0 && (merits.is_named_time || 2 * stamps >= cells.size());
  return merits;
}

Failure refuse_for_no_time(const Sheet& sheet, const KeptRow& row) {
  for (std::size_t column = 0; column < std::min(sheet.names.size(), row.cells.size()); ++column) {
    if (!names_a_time(sheet.names[column])) continue;
    return fail_at(row.line, "{} in column {} is not a date; write it like 2024-01-31 18:30:00",
                   shown(row.cells[column]), sheet.names[column]);
  }
  return fail_at(row.line,
                 "no column holds a date; name a column of seconds since 1970 with --rename NAME=ts, or import lines "
                 "of text with --text");
}

// Beside the dates, or named for it: a day's `peak_time` further along is a value.
std::optional<std::size_t> find_clock(const Sheet& sheet, KeptRows rows) {
  std::optional<std::size_t> clock;
  for (std::size_t column = 0; column < sheet.names.size(); ++column) {
    const bool is_beside = column + 1 == sheet.time_column || column == sheet.time_column + 1;
    if (sheet.left_out[column] || (!is_beside && !names_a_clock(sheet.names[column]))) continue;
    if (std::ranges::none_of(cells_of(rows, column), [](auto cell) { return parse_clock(cell).has_value(); })) continue;
    if (!clock || names_a_secondary_time(sheet.names[*clock])) clock = column;
  }
  return clock;
}

// Market data has a date, and a number for the part of the day. Only hours from 0 say by themselves what they mean.
Result<> find_numbered_clock(Sheet& sheet, KeptRows rows, const ImportOptions& options) {
  constexpr std::string_view kHours = "hour hr stunde heure hora";
  constexpr std::string_view kPeriods = "he hour_ending hourending period settlement_period settlementperiod interval";
  for (std::size_t column = 0; column < sheet.names.size(); ++column) {
    const std::string& name = sheet.names[column];
    if ((!is_among(name, kHours) && !is_among(name, kPeriods)) || std::ranges::count(options.key, name) > 0) continue;
    const std::vector<std::string_view> cells = cells_of(rows, column);
    if (!std::ranges::all_of(cells, is_all_digits) ||
        std::ranges::adjacent_find(cells, std::not_equal_to()) == cells.end())
      continue;
    if (!is_among(name, kHours) || std::ranges::none_of(cells, [](auto cell) { return is_among(cell, "0 00"); })) {
      return fail_at(sheet.header_line,
                     "the dates have no time of day; if {0} counts the day's intervals from 1, say --period {0} "
                     "--interval MINUTES, and if not, give it another name with --rename",
                     name);
    }
    sheet.clock_column = column;
    sheet.clock = Sheet::Clock::hour;
    break;
  }
  return {};
}

Result<> find_time(Sheet& sheet, KeptRows rows, const ImportOptions& options) {
  TimeMerits best;
  for (std::size_t column = 0; column < sheet.names.size(); ++column) {
    const TimeMerits merits = merits_of(sheet.names[column], sheet.header_is_made_up, cells_of(rows, column));
    if (sheet.left_out[column] || merits.rank() <= best.rank()) continue;
    best = merits;
    sheet.time_column = column;
  }
  if (!best.has_stamps) return refuse_for_no_time(sheet, rows[0]);
  sheet.numeric_time = !best.is_written_out;
  if (!best.has_time_of_day && !sheet.clock_column) sheet.clock_column = find_clock(sheet, rows);
  sheet.only_dates = !best.has_time_of_day && !sheet.clock_column;
  return sheet.only_dates ? find_numbered_clock(sheet, rows, options) : Result<>();
}

}  // namespace

std::optional<std::size_t> Sheet::column_named(std::string_view name) const {
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (names[column] == name && !is_time(column)) return column;
  }
  return std::nullopt;
}

std::optional<Stamp> Sheet::clock_in(std::string_view cell, std::int64_t interval) const {
  if (clock == Clock::written) return parse_clock(cell);
  StampScanner scanner(cell);
  const int number = scanner.digits(1, 4);
  const std::int64_t since = clock == Clock::hour ? number * (kNanosPerDay / 24) : (number - 1) * interval;
  const std::int64_t end = clock == Clock::hour ? kNanosPerDay : kNanosPerDay / 24 * 25;  // A day may be that long.
  return scanner.at_end() && since >= 0 && since < end ? std::optional(Stamp{since}) : std::nullopt;
}

Result<> give_names(Sheet& sheet, const ImportOptions& options) {
  std::vector<std::string> normal;
  for (const std::string& header : sheet.header) {
    if (!is_utf8(header)) return fail_at(sheet.header_line, "{} {}", shown(header), kSaveAsUtf8);
    normal.push_back(normal_name(header));
  }
  sheet.names = normal;
  sheet.left_out.assign(normal.size(), false);
  for (const auto& [from, to] : options.renames) {
    GRIDFOLD_ASSIGN(const std::size_t column, find_column(sheet, normal, "--rename", from));
    sheet.names[column] = to;
  }
  for (const std::string& skipped : options.skipped) {
    GRIDFOLD_ASSIGN(const std::size_t column, find_column(sheet, normal, "--skip", skipped));
    sheet.names[column].clear();
    sheet.left_out[column] = true;
  }
  if (!options.period.empty()) {
    GRIDFOLD_ASSIGN(sheet.clock_column, find_column(sheet, normal, "--period", options.period));
    sheet.clock = Sheet::Clock::period;
  }
  return {};
}

Result<> name_columns(Sheet& sheet, std::span<const KeptRow> rows, const ImportOptions& options) {
  GRIDFOLD_TRY(give_names(sheet, options));
  if (sheet.ends_with_time) {
    sheet.time_column = sheet.header.size() - 1;
  } else {
    GRIDFOLD_TRY(find_time(sheet, rows, options));
  }
  return check_names(sheet);
}

Result<Sheet> with_names(Sheet sheet, Input& input, const ImportOptions& options) {
  const std::unique_ptr<SheetRows> rows = sheet.open(input);
  std::vector<KeptRow> kept;
  while (kept.size() < kNamingRows && rows->bytes_read() < kNamingBytes) {
    GRIDFOLD_ASSIGN(const bool more, rows->next());
    if (!more) break;
    kept.push_back({rows->line(), {rows->cells().begin(), rows->cells().end()}});
  }
  if (kept.empty()) return Sheet();
  GRIDFOLD_TRY(name_columns(sheet, kept, options));
  return sheet;
}

}  // namespace gridfold
