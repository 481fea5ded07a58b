// JSON Lines and line protocol as sheets. Any line may bring a new column, so a file is read once just to find them.
#include <algorithm>
#include <map>

#include "agent/ingest/file_format.hpp"
#include "agent/ingest/json_object.hpp"
#include "agent/ingest/line_protocol.hpp"
#include "agent/ingest/utf8.hpp"
#include "schema/limits.hpp"

namespace gridfold {
namespace {

// Takes a line or, where text holds line feeds, several off the input, and counts them. False where they had no
// reading.
using TakePoint = std::function<Result<bool>(Input& input, std::int64_t& line, Datapoint& point)>;

using ColumnsByName = std::map<std::string, std::size_t, std::less<>>;

class PointReader {
 public:
  PointReader(Input& input, TakePoint take) : input_(input), take_(std::move(take)) { input_.rewind(); }

  Datapoint point;
  std::int64_t line = 0;

  Result<bool> next() {
    while (!input_.is_at_end()) {
      line = next_line_;
      if (Result<bool> found = take_(input_, next_line_, point); !found || *found) return found;
    }
    return false;
  }

 private:
  Input& input_;
  TakePoint take_;
  std::int64_t next_line_ = 1;
};

class PointRows final : public SheetRows {
 public:
  PointRows(Input& input, TakePoint take, ColumnsByName columns, std::size_t width)
      : reader_(input, std::move(take)), columns_(std::move(columns)), row_(width) {}

  Result<bool> next() override {
    GRIDFOLD_ASSIGN(const bool more, reader_.next());
    if (!more) return false;
    line_ = reader_.line;
    std::ranges::fill(row_, std::string_view());
    for (const Datum& datum : reader_.point.data()) {
      std::string_view& cell = row_[columns_.find(datum.name)->second];
      if (cell.data() != nullptr) return fail_at(line_, "{} comes twice; rename one", shown(datum.name));
      cell = datum.text;
    }
    if (reader_.point.time) {
      stamp_.clear();
      append_timestamp(stamp_, *reader_.point.time, Zone());
      row_.back() = stamp_;
    }
    cells_ = row_;
    for (const std::string_view cell : row_) bytes_read_ += cell.size() + 1;
    return true;
  }

 private:
  PointReader reader_;
  const ColumnsByName columns_;
  std::vector<std::string_view> row_;
  std::string stamp_;
};

// Where a column has numbers and words, it is numeric, so that the words are refused and not the numbers retyped.
Result<> note_datum(const Datum& datum, std::int64_t line, Sheet& sheet, ColumnsByName& columns) {
  const auto [entry, is_new] = columns.try_emplace(datum.name, columns.size());
  if (columns.size() > kMaxColumns) return fail(Errc::limit, "line {} brings more than {} columns", line, kMaxColumns);
  if (is_new) {
    if (datum.is_tag) sheet.key->push_back(entry->second);
    sheet.header.push_back(datum.name);
    sheet.types.emplace_back(datum.type);
  } else if (datum.type != Type::text) {
    sheet.types[entry->second] = datum.type;
  }
  return {};
}

Result<Sheet> read_points(Input& input, const ImportOptions& options, Sheet sheet, const TakePoint& take) {
  ColumnsByName columns;
  PointReader reader(input, take);
  std::string measurement;
  while (true) {
    GRIDFOLD_ASSIGN(const bool more, reader.next());
    if (!more) break;
    if (columns.empty()) measurement = reader.point.table;
    if (reader.point.table != measurement) {
      return fail_at(reader.line,
                     "the measurement {} follows {}; import each into a table of its own, with --measurement NAME",
                     shown(reader.point.table), shown(measurement));
    }
    for (const Datum& datum : reader.point.data()) GRIDFOLD_TRY(note_datum(datum, reader.line, sheet, columns));
  }
  if (columns.empty() && !options.measurement.empty())
    return fail(Errc::bad_input, "no line has the measurement {}; check --measurement", shown(options.measurement));
  if (sheet.ends_with_time) {
    sheet.header.emplace_back("timestamp");
    sheet.types.emplace_back(Type::text);
  }
  sheet.open = [take, columns, width = sheet.header.size()](Input& from) {
    return std::make_unique<PointRows>(from, take, columns, width);
  };
  return with_names(std::move(sheet), input, options);
}

Result<bool> take_json_line(Input& input, std::int64_t& line, Datapoint& point) {
  GRIDFOLD_ASSIGN(const std::optional<std::string_view> text, input.take_line(line));
  ++line;
  if (!text || text->find_first_not_of(" \t\r") == text->npos) return false;
  point.clear();
  const Result<> parsed = add_json_members(*text, point);
  if (parsed) return true;
  return fail_at(line - 1, "{}; each line needs one object, as jq -c writes them", parsed.error().message);
}

Result<> check_stamp(const Datapoint& point, const ImportOptions& options) {
  constexpr std::int64_t kMarch1973 = 100'000'000 * kNanosPerSecond;
  if (!point.time) return fail(Errc::bad_input, "the reading has no timestamp; add one");
  if (options.stamp_unit || *point.time <= 0 || *point.time >= kMarch1973) return {};
  return fail(Errc::bad_input, "as nanoseconds, {} is in the early 1970s; say --precision s, ms, us or ns",
              *point.time);
}

Result<bool> take_protocol_line(Input& input, std::int64_t& line, Datapoint& point, const ImportOptions& options) {
  const std::int64_t first = line;
  GRIDFOLD_ASSIGN(const Result<LineKind> kind, take_datapoint(input, line, options.stamp_unit.value_or(1), point));
  if (!kind) return fail_at(first, "{}", kind.error().message);
  if (*kind != LineKind::reading || (!options.measurement.empty() && point.table != options.measurement)) return false;
  if (const Result<> stamped = check_stamp(point, options); !stamped)
    return fail_at(first, "{}", stamped.error().message);
  return true;
}

bool starts_with_object(std::string_view start) {
  const std::size_t first = start.find_first_not_of(" \t\r\n");
  return first != start.npos && start[first] == '{';
}

bool starts_with_protocol_line(std::string_view start) {
  Datapoint point;
  while (!start.empty()) {
    const Result<LineKind> kind = take_datapoint(start, 1, point);
    if (!kind || *kind == LineKind::reading) return kind.has_value();
  }
  return false;
}

Result<Sheet> read_json_lines(Input& input, const ImportOptions& options) {
  return read_points(input, options, {}, take_json_line);
}

Result<Sheet> read_line_protocol(Input& input, const ImportOptions& options) {
  return read_points(input, options, {.key = std::vector<std::size_t>(), .ends_with_time = true},
                     [&options](Input& from, std::int64_t& line, Datapoint& point) {
                       return take_protocol_line(from, line, point, options);
                     });
}

}  // namespace

const FileFormat kJsonLinesFile{"jsonl", starts_with_object, read_json_lines};
const FileFormat kLineProtocolFile{"line", starts_with_protocol_line, read_line_protocol};

}  // namespace gridfold
