// Parses InfluxDB's line protocol: `table,tag=id field=1.5,other="text" 1700000000000000000`.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "agent/ingest/datapoint.hpp"
#include "agent/ingest/input.hpp"

namespace gridfold {

// Nanoseconds in one unit of a precision, as either version of InfluxDB spells it.
[[nodiscard]] std::optional<std::int64_t> stamp_unit_of(std::string_view precision);

// The protocol has no line without a field. So an export writes a row of NULLs as a comment, which files read back.
inline constexpr std::string_view kGapComment = "# no values: ";

enum class LineKind : std::uint8_t { reading, gap, other };  // The last is a comment or an empty line.

// For a sender that names no precision. Fails where the stamp would be a time of these decades in another unit.
[[nodiscard]] Result<> check_is_in_nanoseconds(const Datapoint& point);

// Takes one line off `text`. After a failure it has taken all up to the first line feed.
// A whole number that a double would round is text.
[[nodiscard]] Result<LineKind> take_datapoint(std::string_view& text, std::int64_t stamp_unit, Datapoint& point);

// The same from a stream, counting its lines. The outer error is the stream's, and ends it.
[[nodiscard]] Result<Result<LineKind>> take_datapoint(Input& input, std::int64_t& line, std::int64_t stamp_unit,
                                                      Datapoint& point);

}  // namespace gridfold
