#include "agent/ingest/csv_head.hpp"

#include <algorithm>
#include <optional>

#include "agent/ingest/csv_reader.hpp"
#include "agent/ingest/names.hpp"
#include "agent/ingest/numbers.hpp"
#include "agent/ingest/stamps.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kHeadRecords = 100;  // The header is looked for among these.
constexpr std::uint64_t kHeadBytes = 1U << 20;
constexpr std::ptrdiff_t kMaxPreambleRecords = 10;  // More rows with stamps are readings.

using Records = std::span<const KeptRow>;

struct Attempt {
  char separator;
  std::vector<KeptRow> records;
  std::optional<Error> stopped_by;  // The record after these, where the separator cannot split it.
};

bool has_stamp(const KeptRow& record) {
  const auto is_stamp = [](const std::string& cell) { return parse_any_stamp(cell) || is_numeric_stamp(cell); };
  return record.cells.size() > 1 && !record.cells[0].starts_with('#') && std::ranges::any_of(record.cells, is_stamp);
}

bool is_words(const KeptRow& record) {
  const auto is_numeric = [](const std::string& cell) {
    return parse_number(cell, DecimalMark::point) || parse_number(cell, DecimalMark::comma);
  };
  return !has_stamp(record) && std::ranges::none_of(record.cells, is_numeric);
}

// Up to the last cell that is not empty: spreadsheets pad every row to the widest.
std::size_t used_width(const KeptRow& record) {
  std::size_t width = record.cells.size();
  while (record.cells[width - 1].empty()) --width;
  return width;
}

// A header of bare names from `ts` on, and then a bare stamp with its offset.
bool starts_like_export(std::string_view start) {
  const std::size_t end = start.find_first_of("\"\n");
  if (!start.starts_with("ts,") || end == start.npos || start[end] != '\n') return false;
  const std::optional<Stamp> stamp = parse_iso_stamp(start.substr(end + 1, start.find(',', end) - end - 1));
  return stamp && stamp->offset;
}

Result<> check_is_csv(std::string_view start) {
  GRIDFOLD_TRY(check_is_plain_text(start));
  if (start.find('\0') != start.npos)
    return fail(Errc::unsupported, "the file is binary or UTF-16; save it as CSV, or name its --encoding");
  const std::size_t first = start.find_first_not_of("\xEF\xBB\xBF \t\r\n[");
  if (first != start.npos && start[first] == '{')
    return fail(Errc::unsupported, "the file is JSON, but not with one object a line; convert it, as with jq -c '.[]'");
  return {};
}

Result<Attempt> try_separator(Input& input, char separator) {
  Attempt attempt{separator};
  CsvReader reader(input, separator);
  while (attempt.records.size() < kHeadRecords && (attempt.records.size() < 3 || reader.bytes_read() < kHeadBytes)) {
    const Result<bool> more = reader.next();
    if (!more && input.source_failed()) return Failure(more.error());
    if (!more) attempt.stopped_by = more.error();
    if (!more.value_or(false)) break;
    attempt.records.push_back({reader.line(), {reader.cells().begin(), reader.cells().end()}});
  }
  return attempt;
}

// The first of those with the highest score.
template <class Score>
Result<Attempt> choose_separator(Input& input, const Score& score) {
  std::vector<Attempt> attempts;
  for (const char separator : {',', ';', '\t', '|'}) {
    GRIDFOLD_ASSIGN(attempts.emplace_back(), try_separator(input, separator));
  }
  return std::move(*std::ranges::max_element(attempts, {}, score));
}

// The separator that splits a line of words and frees the most stamps; then the one that splits such a line most.
auto score_by_stamps(const Attempt& attempt) {
  std::size_t width = 0;
  for (const KeptRow& record : attempt.records) width = std::max(width, has_stamp(record) ? 0 : record.cells.size());
  const std::ptrdiff_t stamps = std::ranges::count_if(attempt.records, has_stamp);
  return std::tuple((width > 1 && stamps > 0) || attempt.stopped_by, stamps, width);
}

// The records from the header on: the first of several words, if most below it have several cells too.
Records without_title(Records records) {
  const auto has_several = [](const KeptRow& record) { return used_width(record) > 1; };
  const Records table(std::ranges::find_if(records, has_several), records.end());
  const auto split = static_cast<std::size_t>(std::ranges::count_if(table, has_several));
  return table.size() > 1 && is_words(table[0]) && 2 * split > table.size() ? table : records;
}

// The separator that splits a header, and the most rows into as many cells; then the one that splits it most.
auto score_by_width(const Attempt& attempt) {
  const Records table = without_title(attempt.records);
  const std::size_t width = table.empty() ? 0 : table[0].cells.size();
  const auto fits = [width](const KeptRow& record) { return record.cells.size() == width; };
  return std::tuple(width > 1, std::ranges::count_if(table, fits), width);
}

std::string skipped_above(const KeptRow& header) {
  return fmt::format("Skipped what is above the header in line {}.", header.line);
}

// Of a title, a row of group names, the header and a row of units, the header is as wide as the readings, names a time
// and is the fullest. Null where no record has two cells.
const KeptRow* header_among(Records above, const KeptRow& reading) {
  const auto score = [&reading](const KeptRow& record) {
    const auto says_time = [](const std::string& cell) { return names_a_time(normal_name(cell)); };
    return std::tuple(used_width(record) >= used_width(reading), std::ranges::any_of(record.cells, says_time),
                      is_words(record), -std::ranges::count_if(record.cells, is_missing_mark));
  };
  const KeptRow* header = nullptr;
  for (const KeptRow& record : above) {
    if (record.cells.size() > 1 && (header == nullptr || score(record) >= score(*header))) header = &record;
  }
  return header;
}

// As those of joined files do, when a column was added.
bool share_names(const KeptRow& one, const KeptRow& other) {
  const auto is_shared = [&other](const std::string& name) {
    return !name.empty() && std::ranges::count(other.cells, name) > 0;
  };
  return one.cells[0] == other.cells[0] && std::ranges::count_if(one.cells, is_shared) > 1;
}

// The first stamps may be in a few lines about the export. The table below then has a header and a width of its own.
Records without_preamble(Records records) {
  const auto first = std::ranges::find_if(records, has_stamp);
  const auto words = std::find_if(first, records.end(), is_words);
  const auto reading = std::find_if(words, records.end(), has_stamp);
  if (reading == records.end() || words - first > kMaxPreambleRecords) return records;
  const KeptRow* upper = header_among({records.begin(), first}, *first);
  const KeptRow* lower = header_among({words, reading}, *reading);
  if (lower == nullptr || used_width(*lower) < used_width(*reading)) return records;
  const bool upper_will_do =
      upper != nullptr && (used_width(*upper) == used_width(*lower) || used_width(*upper) == used_width(*reading) ||
                           share_names(*upper, *lower));
  return upper_will_do ? records : Records(words, records.end());
}

// Null where nothing above the first reading can be one.
const KeptRow* find_header(Records records) {
  auto reading = std::ranges::find_if(records, has_stamp);
  if (reading == records.end()) reading = std::find_if_not(records.begin() + 1, records.end(), is_words);
  if (reading == records.end()) return &records.front();
  const KeptRow* header = header_among({records.begin(), reading}, *reading);
  if (!has_stamp(*reading)) return header != nullptr ? header : &records.front();
  const bool is_title = header != nullptr && used_width(*header) == 1 && !names_a_time(normal_name(header->cells[0]));
  return is_title ? nullptr : header;
}

// Any other row below the header is read, and so refused if it is no reading.
bool starts_with_units(Records rows) {
  const auto starts_with_digit = [](std::string_view cell) { return is_all_digits(cell.substr(0, 1)); };
  return rows.size() > 1 && has_stamp(rows[1]) && is_words(rows[0]) &&
         std::ranges::none_of(rows[0].cells, starts_with_digit);
}

}  // namespace

Result<CsvHead> find_head(Input& input) {
  GRIDFOLD_TRY(input.extend(1));
  const bool is_export = starts_like_export(input.text());
  if (!is_export) GRIDFOLD_TRY(check_is_csv(input.text()));
  GRIDFOLD_ASSIGN(const Attempt attempt,
                  is_export ? try_separator(input, ',') : choose_separator(input, score_by_stamps));
  const Records records = attempt.records;
  if (attempt.stopped_by && std::ranges::none_of(records, has_stamp)) return Failure(*attempt.stopped_by);
  if (records.empty()) return fail(Errc::bad_input, "the file is empty");

  const KeptRow* header = find_header(without_preamble(records));
  if (header == nullptr) {
    CsvHead head{.separator = attempt.separator, .rows = {std::ranges::find_if(records, has_stamp), records.end()}};
    if (head.rows.size() < records.size())
      head.notes.push_back(fmt::format("Skipped what is above the first reading in line {}.", head.rows[0].line));
    return head;
  }
  CsvHead head{.separator = attempt.separator, .header = *header, .is_export = is_export};
  if (header != records.data()) head.notes.push_back(skipped_above(*header));
  Records rows = records.subspan(static_cast<std::size_t>(header - records.data()) + 1);
  if (starts_with_units(rows)) {
    head.notes.push_back(fmt::format("Skipped line {}, which has only words, as a row of units.", rows[0].line));
    head.units = rows[0].cells;
    rows = rows.subspan(1);
  }
  if (rows.empty() && header->cells.size() == 1)
    return fail_at(header->line, "this is no header of a table; import lines of text with --text");
  head.rows.assign(rows.begin(), rows.end());
  return head;
}

Result<CsvHead> find_plain_head(Input& input) {
  GRIDFOLD_TRY(input.extend(1));
  GRIDFOLD_TRY(check_is_csv(input.text()));
  GRIDFOLD_ASSIGN(const Attempt attempt, choose_separator(input, score_by_width));
  const Records table = without_title(attempt.records);
  if (attempt.stopped_by && table.size() < 2) return Failure(*attempt.stopped_by);
  if (table.empty()) return fail(Errc::bad_input, "the file is empty");
  CsvHead head{.separator = attempt.separator, .header = table[0], .rows = {table.begin() + 1, table.end()}};
  if (table.size() < attempt.records.size()) head.notes.push_back(skipped_above(head.header));
  return head;
}

}  // namespace gridfold
