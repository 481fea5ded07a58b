// JSON Lines and line protocol as sheets.
#include <functional>

#include "agent/ingest/file_format.hpp"
#include "agent/ingest/json_object.hpp"
#include "agent/ingest/line_protocol.hpp"
#include "agent/ingest/point_rows.hpp"
#include "agent/ingest/utf8.hpp"

namespace gridfold {
namespace {

// Takes a line or, where text holds line feeds, several off the input, and counts them. False where they had no
// reading.
using TakePoint = std::function<Result<bool>(Input& input, std::int64_t& line, Datapoint& point)>;

Result<Sheet> read_points(Input& input, const ImportOptions& options, bool has_times, const TakePoint& take) {
  input.stop_recording();
  PointRows rows(input.spool_folder(), has_times);
  Datapoint point;
  std::optional<std::string> measurement;
  for (std::int64_t next_line = 1; !input.is_at_end();) {
    const std::int64_t line = next_line;
    GRIDFOLD_ASSIGN(const bool found, take(input, next_line, point));
    if (!found) continue;
    if (!measurement) measurement = point.table;
    if (point.table != *measurement) {
      return fail_at(line,
                     "the measurement {} follows {}; import each into a table of its own, with --measurement NAME",
                     shown(point.table), shown(*measurement));
    }
    GRIDFOLD_TRY(rows.add(point, line));
  }
  if (!measurement && !options.measurement.empty())
    return fail(Errc::bad_input, "no line has the measurement {}; check --measurement", shown(options.measurement));
  GRIDFOLD_ASSIGN(Sheet sheet, std::move(rows).finish(options));
  return with_names(std::move(sheet), input, options);
}

Result<bool> take_json_line(Input& input, std::int64_t& line, Datapoint& point) {
  GRIDFOLD_ASSIGN(const std::optional<std::string_view> text, input.take_line(line));
  ++line;
  if (!text || text->find_first_not_of(" \t\r") == text->npos) return false;
  const Result<> parsed = read_json_object(*text, point);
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
  if (*kind == LineKind::other || (!options.measurement.empty() && point.table != options.measurement)) return false;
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
    if (!kind || *kind != LineKind::other) return kind.has_value();
  }
  return false;
}

Result<Sheet> read_json_lines(Input& input, const ImportOptions& options) {
  return read_points(input, options, false, take_json_line);
}

Result<Sheet> read_line_protocol(Input& input, const ImportOptions& options) {
  return read_points(input, options, true, [&options](Input& from, std::int64_t& line, Datapoint& point) {
    return take_protocol_line(from, line, point, options);
  });
}

}  // namespace

const FileFormat kJsonLinesFile{"jsonl", starts_with_object, read_json_lines};
const FileFormat kLineProtocolFile{"line", starts_with_protocol_line, read_line_protocol};

}  // namespace gridfold
