#include "agent/ingest/reference_file.hpp"

#include <algorithm>
#include <cmath>

#include "agent/columns/append.hpp"
#include "agent/ingest/byte_sources.hpp"
#include "agent/ingest/csv_sheet.hpp"
#include "agent/ingest/names.hpp"
#include "agent/ingest/reference_column.hpp"
#include "agent/ingest/utf8.hpp"
#include "schema/limits.hpp"
#include "schema/text.hpp"

namespace gridfold {
namespace {

// The file is held whole, at a few bytes for each cell besides.
constexpr std::size_t kMaxReferenceFileBytes = 8'000'000;
constexpr std::size_t kMaxReferenceCells = 1'000'000;

struct ReferenceCells {
  Sheet sheet;
  std::vector<Texts> columns;
  std::vector<std::int64_t> lines;
};

Result<> add_row(const SheetRows& reader, const ImportOptions& options, ReferenceCells& file) {
  file.lines.push_back(reader.line());
  if (file.lines.size() > kMaxSplitRows || file.lines.size() * file.columns.size() > kMaxReferenceCells ||
      reader.bytes_read() > kMaxReferenceFileBytes) {
    return fail(Errc::limit,
                "a reference table has at most {} rows and {} cells, in {} of CSV; leave some out of the file",
                format_count(kMaxSplitRows), format_count(kMaxReferenceCells), format_bytes(kMaxReferenceFileBytes));
  }
  for (std::size_t i = 0; i < file.columns.size(); ++i) {
    const std::string_view cell = reader.cells()[i];
    file.columns[i].push_back(file.sheet.left_out[i] || std::ranges::count(options.missing, cell) > 0 ? "" : cell);
  }
  return {};
}

Result<ReferenceCells> read_cells(Input& input, const ImportOptions& options) {
  GRIDFOLD_ASSIGN(const CsvHead head, find_plain_head(input));
  if (head.rows.empty())
    return fail(Errc::bad_input, "the file has only a header; to remove the table, run gridfold drop");
  ReferenceCells file{.sheet = csv_sheet(head)};
  if (file.sheet.header.size() >= kMaxColumns)
    return fail(Errc::limit, "a reference table has under {} columns", kMaxColumns);
  GRIDFOLD_TRY(give_names(file.sheet, options));
  file.columns.resize(file.sheet.header.size());
  const std::unique_ptr<SheetRows> rows = file.sheet.open(input);
  input.stop_recording();
  while (true) {
    GRIDFOLD_ASSIGN(const bool more, rows->next());
    if (!more) break;
    GRIDFOLD_TRY(add_row(*rows, options, file));
  }
  if (file.lines.empty()) return fail(Errc::bad_input, "the file only repeats its header");
  return file;
}

// Within a hundredth, since a spreadsheet adds before it rounds.
bool ends_with_its_sum(const Column& column) {
  if (column.type != Type::real && column.type != Type::integer) return false;
  const auto value = [&](std::size_t row) { return column.is_null(row) ? 0.0 : column.number(row); };
  const std::size_t last = column.size() - 1;
  double sum = 0;
  for (std::size_t row = 0; row < last; ++row) sum += value(row);
  return std::abs(sum - value(last)) < std::abs(sum) / 100;
}

// A spreadsheet's row of totals would count everything twice.
Result<> refuse_totals(const ReferenceCells& file, const Batch& rows) {
  const std::size_t last = rows.rows() - 1;
  const std::string_view label = file.columns.front()[last];
  const bool may_be_totals =
      last >= 2 && (label.empty() ? !file.columns.front().bytes.empty() : names_a_total(normal_name(label)));
  if (!may_be_totals || std::ranges::none_of(rows.columns, ends_with_its_sum)) return {};
  return fail_at(file.lines[last], "the last row adds up those above it; delete it, or move it up if it is no total");
}

Result<ReferenceFile> read_table(Input& input, const ImportOptions& options, const std::set<std::string>& zones) {
  GRIDFOLD_ASSIGN(const ReferenceCells file, read_cells(input, options));
  ColumnReading reading{options, file.lines, file.sheet.between_commas, options.zone};
  if (!reading.zone && zones.size() <= 1) {
    GRIDFOLD_ASSIGN(reading.zone, Zone::named(zones.empty() ? "UTC" : *zones.begin()));
  }
  std::vector<std::string> names;
  std::string described;
  Batch rows;
  for (std::size_t i = 0; i < file.columns.size(); ++i) {
    const std::string& name = file.sheet.names[i];
    if (name.empty() && file.columns[i].bytes.empty()) continue;
    if (name.empty() || name.size() > kMaxNameBytes || std::ranges::count(names, name) > 0) {
      return fail_at(file.sheet.header_line,
                     "the header {} of column {} gives no name of its own; remove any title above it, give it one with "
                     "--rename, or leave it out with --skip",
                     shown(file.sheet.header[i]), i + 1);
    }
    GRIDFOLD_ASSIGN(rows.columns.emplace_back(), read_reference_column(name, file.columns[i], reading));
    reading.type_before = rows.columns.back().type;
    described += fmt::format("{}{} {}", names.empty() ? "" : ", ", name, sql_name(rows.columns.back().type));
    names.push_back(name);
  }
  for (const Field& stated : options.types) {
    if (std::ranges::count(names, stated.name) == 0)
      return fail(Errc::usage, "--type: there is no column {}; {}", stated.name,
                  suggest(stated.name, names, "columns"));
  }
  if (names.empty()) return fail(Errc::usage, "--skip leaves no column");
  GRIDFOLD_TRY(refuse_totals(file, rows));
  const std::string zone(reading.zone.value_or(Zone()).name());
  ImportSummary summary{.rows_read = rows.rows(), .rows_added = rows.rows(), .notes = file.sheet.notes};
  summary.notes.push_back(fmt::format("Its columns are {}.", described));
  if (reading.saw_local_time)
    summary.notes.push_back(fmt::format("Read times without a zone in {}; --tz names another.", zone));
  return ReferenceFile{make_reference(options.table, zone, names, std::move(rows)), std::move(summary)};
}

}  // namespace

Result<ReferenceFile> read_reference_file(const ImportRequest& request, const ByteSource& source,
                                          const std::set<std::string>& zones,
                                          const std::filesystem::path& spool_folder) {
  GRIDFOLD_ASSIGN(const ImportOptions options, check_options(request));
  if (request.text || !request.key.empty() || !request.tags.empty() || !request.stamps.empty() ||
      !request.on_conflict.empty() || !request.period.empty() || (!request.format.empty() && request.format != "csv")) {
    return fail(Errc::usage,
                "--reference reads CSV, and takes only --tz, --rename, --skip, --type, --missing, --encoding, "
                "--date-order, --decimal and "
                "--dry-run");
  }
  Result<ReferenceFile> read = unwrapped(source, options.encoding).and_then([&](const PeekedFile& file) {
    Input input(file.whole, spool_folder);
    return read_table(input, options, zones);
  });
  if (!read) read.error().message.insert(0, request.file_name + ": ");
  return read;
}

}  // namespace gridfold
