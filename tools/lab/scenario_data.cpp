#include "tools/lab/scenario_data.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>

#include "agent/ingest/csv_reader.hpp"
#include "agent/ingest/names.hpp"
#include "agent/node/files.hpp"
#include "schema/letter_case.hpp"
#include "schema/text.hpp"

namespace gridfold::lab {
namespace {

namespace fs = std::filesystem;

constexpr double kPacketBytes = 1500;
constexpr double kMaxTraceSeconds = 86'400;  // A later time is taken for a date, or for another unit.
constexpr std::size_t kMaxQuotedBytes = 40;

using Cells = std::span<const std::string_view>;
using OnRecord = std::function<Result<>(Cells cells)>;

// The first of the usual separators that the first line has.
char separator_of(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\r\n")));
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  for (const char separator : {'\t', ';', ','}) {
    if (line.find(separator) != std::string_view::npos) return separator;
  }
  return ' ';
}

Result<> scan(std::string_view text, const OnRecord& on_record) {
  GRIDFOLD_TRY(check_is_plain_text(text));
  const char separator = separator_of(text);
  const ByteSource source = [&text](std::span<char> into) -> Result<std::size_t> {
    const std::size_t count = text.copy(into.data(), into.size());
    text.remove_prefix(count);
    return count;
  };
  Input input(source, {});
  CsvReader reader(input, separator);
  input.stop_recording();
  while (true) {
    GRIDFOLD_ASSIGN(const bool found, reader.next());
    if (!found) return {};
    if (const Result<> taken = on_record(reader.cells()); !taken) {
      return fail_at(reader.line(), "{}", taken.error().message);
    }
  }
}

Result<> for_each_record(const fs::path& file, const OnRecord& on_record) {
  GRIDFOLD_ASSIGN(const std::string text, read_small_file(file));
  if (const Result<> scanned = scan(text, on_record); !scanned) {
    return fail(Errc::bad_input, "{}: {}", file.string(), scanned.error().message);
  }
  return {};
}

Result<double> number_in(std::string_view cell) {
  double value = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  if (cell.empty() || (error == std::errc() && end == cell.data() + cell.size() && std::isfinite(value))) return value;
  return fail(Errc::bad_input, "\"{}\" is not a number", cell.substr(0, kMaxQuotedBytes));
}

// A line may end with its separator.
Cells without_last_empty(Cells cells, std::size_t width) {
  return cells.size() > width && cells.back().empty() ? cells.first(cells.size() - 1) : cells;
}

Result<std::vector<std::size_t>> find_columns(Cells header, const std::vector<std::string>& columns) {
  const std::vector<std::string> names(header.begin(), header.end());
  std::vector<std::size_t> places;
  for (const std::string& column : columns) {
    const auto found = std::ranges::find(names, lower_case(column), lower_case);
    if (found == names.end()) {
      return fail(Errc::bad_input, "there is no column {}, which `columns` asks for; {}", column,
                  suggest(column, names, "columns"));
    }
    places.push_back(static_cast<std::size_t>(found - names.begin()));
  }
  return places;
}

}  // namespace

Result<LinkTrace> read_trace(const fs::path& file) {
  Trace packets;
  double total = 0;
  double last_ms = 0;
  GRIDFOLD_TRY(for_each_record(file, [&](Cells cells) -> Result<> {
    if (without_last_empty(cells, 1).size() != 1) return fail(Errc::bad_input, "a trace has one number a line");
    GRIDFOLD_ASSIGN(const double ms, number_in(cells[0]));
    if (ms < last_ms || ms > kMaxTraceSeconds * 1000) {
      return fail(Errc::bad_input, "{} is not from {} to {}; a trace counts milliseconds from its start, in order", ms,
                  last_ms, kMaxTraceSeconds * 1000);
    }
    last_ms = ms;
    packets.resize(std::max<std::size_t>(1, static_cast<std::size_t>(std::ceil(ms / 1000))));
    ++packets.back();
    ++total;
    return {};
  }));
  if (last_ms < 1) return fail(Errc::bad_input, "{} has no time of 1 ms or more", file.string());
  const double mean_mb_s = total * kPacketBytes / (last_ms / 1000) / kMegabyte;
  const double mean_packets = total / static_cast<double>(packets.size());
  for (double& second : packets) second /= mean_packets;
  return LinkTrace{mean_mb_s, std::make_shared<const Trace>(std::move(packets))};
}

Result<std::vector<std::vector<double>>> read_matrix(const fs::path& file) {
  std::vector<std::vector<double>> rows;
  GRIDFOLD_TRY(for_each_record(file, [&](Cells line) -> Result<> {
    const Cells cells = without_last_empty(line, rows.empty() ? 0 : rows[0].size());
    if (!rows.empty() && cells.size() != rows[0].size()) {
      return fail(Errc::bad_input, "it has {} values, and the first row has {}", cells.size(), rows[0].size());
    }
    std::vector<double>& row = rows.emplace_back();
    for (const std::string_view cell : cells) {
      const Result<double> value = number_in(cell);
      if (!value && rows.size() > 1) return Failure(value.error());
      if (!value) return fail(Errc::bad_input, "{}; for a file with a header, give `columns`", value.error().message);
      row.push_back(std::max(0.0, *value));
    }
    return {};
  }));
  if (rows.empty() || rows.size() != rows[0].size()) {
    return fail(Errc::bad_input, "{} has {} rows of {} values; a matrix must be square", file.string(), rows.size(),
                rows.empty() ? 0 : rows[0].size());
  }
  return rows;
}

Result<std::vector<PairRow>> read_pairs(const fs::path& file, const std::vector<std::string>& columns) {
  std::vector<std::size_t> places;
  std::size_t width = 0;
  std::vector<PairRow> rows;
  GRIDFOLD_TRY(for_each_record(file, [&](Cells cells) -> Result<> {
    if (places.empty()) {
      width = cells.size();
      GRIDFOLD_ASSIGN(places, find_columns(cells, columns));
      return {};
    }
    if (without_last_empty(cells, width).size() != width) {
      return fail(Errc::bad_input, "it has {} values, and the header has {}", cells.size(), width);
    }
    PairRow& row = rows.emplace_back(PairRow{std::string(cells[places[0]]), std::string(cells[places[1]])});
    if (row.from.empty() || row.to.empty()) return fail(Errc::bad_input, "one of the two ends is empty");
    if (places.size() > 2) {
      GRIDFOLD_ASSIGN(row.value, number_in(cells[places[2]]));
    }
    if (row.value < 0) return fail(Errc::bad_input, "{} is below zero", row.value);
    return {};
  }));
  if (rows.empty()) return fail(Errc::bad_input, "{} has no rows", file.string());
  return rows;
}

}  // namespace gridfold::lab
