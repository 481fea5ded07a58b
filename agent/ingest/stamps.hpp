// Dates and times, as people write them in cells.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "agent/columns/calendar.hpp"

namespace gridfold {

enum class DateOrder : std::uint8_t { unknown, day_first, month_first };

struct CellStamp {
  Stamp stamp;
  bool has_time = false;
  bool short_year = false;  // Such as 24/01/31, which some would read with the year first.
};

// A date with the year first, with a month's English name, or as `order` says; then perhaps a time and an offset.
[[nodiscard]] std::optional<CellStamp> parse_stamp(std::string_view text, DateOrder order);
[[nodiscard]] std::optional<CellStamp> parse_any_stamp(std::string_view text);  // In either order.

// Digits alone: 20240131, 202401311230 or 20240131123000; else seconds, milli-, micro- or nanoseconds since 1970 UTC,
// told apart by size.
[[nodiscard]] std::optional<CellStamp> parse_numeric_stamp(std::string_view text);
[[nodiscard]] inline bool is_numeric_stamp(std::string_view text) {
  return !text.starts_with('0') && parse_numeric_stamp(text);
}

[[nodiscard]] bool is_storable_time(std::int64_t utc);  // From kFirstYear to kLastYear.

// A time of day, such as 7:30 PM or 19:30:00+01:00. Its `local` counts from midnight.
[[nodiscard]] std::optional<Stamp> parse_clock(std::string_view text);

}  // namespace gridfold
