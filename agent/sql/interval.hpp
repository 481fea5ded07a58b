// Spans of time as SQL writes them, and the names of their units.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace gridfold::sql {

// Months and days vary in length, so they are kept apart.
struct Interval {
  std::int64_t months = 0;
  std::int64_t days = 0;
  std::int64_t nanos = 0;
};

struct TimeUnit {
  std::string_view name;
  Interval length;
};

// By any lower-case spelling: "minute", "minutes", "min", "m". Null for anything else.
[[nodiscard]] const TimeUnit* find_time_unit(std::string_view spelling);

// "15 minutes", "1 day 6h", "1.5 hours", "01:30:00". nullopt for anything else, and for over 250 years.
[[nodiscard]] std::optional<Interval> parse_interval(std::string_view text);

}  // namespace gridfold::sql
