#include "agent/ingest/reference_file.hpp"

#include <algorithm>

#include "agent/columns/append.hpp"
#include "agent/ingest/byte_sources.hpp"
#include "agent/ingest/csv_reader.hpp"
#include "agent/ingest/reference_column.hpp"
#include "agent/ingest/sheet.hpp"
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

Result<char> header_separator(Input& input) {
  GRIDFOLD_TRY(input.extend(1));
  GRIDFOLD_TRY(check_is_plain_text(input.text()));
  if (input.text().find('\0') != std::string_view::npos)
    return fail(Errc::unsupported, "the file is binary or UTF-16; save it as CSV, or name its --encoding");
  std::pair<std::size_t, char> best(0, ',');
  for (const char separator : {',', ';', '\t', '|'}) {
    CsvReader reader(input, separator);
    const Result<bool> has_header = reader.next();
    if (input.source_failed()) GRIDFOLD_TRY(has_header);
    if (has_header.value_or(false) && reader.cells().size() > best.first) best = {reader.cells().size(), separator};
  }
  return best.second;
}

Result<> add_row(const CsvReader& reader, ReferenceCells& file) {
  const std::span<const std::string_view> cells = reader.cells();
  const std::size_t shared = std::min(cells.size(), file.columns.size());
  if (!std::ranges::all_of(cells.subspan(shared), &std::string_view::empty) ||
      !std::ranges::all_of(std::span(file.sheet.header).subspan(shared), &std::string::empty)) {
    return fail_at(
        reader.line(),
        "the row has {}, but the header in line {} has {}; correct it, and remove any title above the header",
        counted(cells.size(), "cell"), file.sheet.header_line, file.columns.size());
  }
  file.lines.push_back(reader.line());
  if (file.lines.size() > kMaxSplitRows || file.lines.size() * file.columns.size() > kMaxReferenceCells ||
      reader.bytes_read() > kMaxReferenceFileBytes) {
    return fail(Errc::limit,
                "a reference table has at most {} rows and {} cells, in {} of CSV; leave some out of the file",
                format_count(kMaxSplitRows), format_count(kMaxReferenceCells), format_bytes(kMaxReferenceFileBytes));
  }
  for (std::size_t i = 0; i < file.columns.size(); ++i)
    file.columns[i].push_back(i < shared && !file.sheet.left_out[i] ? cells[i] : "");
  return {};
}

Result<ReferenceCells> read_cells(Input& input, const ImportOptions& options) {
  GRIDFOLD_ASSIGN(const char separator, header_separator(input));
  CsvReader reader(input, separator);
  input.stop_recording();
  GRIDFOLD_ASSIGN(bool more, reader.next());
  if (!more) return fail(Errc::bad_input, "the file is empty");
  ReferenceCells file;
  file.sheet.header.assign(reader.cells().begin(), reader.cells().end());
  file.sheet.header_line = reader.line();
  file.sheet.between_commas = separator == ',';
  if (file.sheet.header.size() >= kMaxColumns)
    return fail(Errc::limit, "a reference table has under {} columns", kMaxColumns);
  GRIDFOLD_TRY(give_names(file.sheet, options));
  file.columns.resize(file.sheet.header.size());
  while (true) {
    GRIDFOLD_ASSIGN(more, reader.next());
    if (!more) break;
    if (!std::ranges::equal(reader.cells(), file.sheet.header)) GRIDFOLD_TRY(add_row(reader, file));
  }
  if (file.lines.empty())
    return fail(Errc::bad_input, "the file has only a header; to remove the table, run gridfold drop");
  return file;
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
  const std::string zone(reading.zone.value_or(Zone()).name());
  ImportSummary summary{
      .rows_read = rows.rows(), .rows_added = rows.rows(), .notes = {fmt::format("Its columns are {}.", described)}};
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
      !request.on_conflict.empty() || !request.missing.empty() || !request.period.empty() ||
      (!request.format.empty() && request.format != "csv")) {
    return fail(
        Errc::usage,
        "--reference reads CSV, and takes only --tz, --rename, --skip, --type, --encoding, --date-order, --decimal and "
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
