// Cuts time into numbered periods: spans of seconds, or the days, weeks and months of a zone's calendar.
#pragma once

#include <cstdint>
#include <string_view>

#include "agent/columns/calendar.hpp"

namespace gridfold::standing {

using PeriodNumber = std::int64_t;  // 0 for the one that begins on Monday 2000-01-03, or in that month.

// Times are clamped to these years, which leaves room for a period and an overlap on either side.
inline constexpr std::int64_t kEarliestTime = -kNanosPerDay * 365 * 70;  // 1900
inline constexpr std::int64_t kLatestTime = kNanosPerDay * 365 * 230;    // 2199

class Cadence {
 public:
  // `every` is a whole number and one of s, m, min, h, d, w, mo and y. Periods of over an hour follow the zone's clock,
  // so a day may have 23 or 25 hours. Shorter ones are all alike, so an hour that repeats is two.
  [[nodiscard]] static Result<Cadence> parse(std::string_view every, std::string_view zone);

  [[nodiscard]] std::int64_t start_of(PeriodNumber period) const;
  [[nodiscard]] PeriodNumber period_at(std::int64_t time) const;
  [[nodiscard]] std::int64_t usual_length() const { return length_; }
  [[nodiscard]] const Zone& zone() const { return zone_; }

 private:
  Zone zone_;
  std::int64_t length_ = 0;
  std::int64_t months_ = 0;  // Where it counts those.
  std::int64_t origin_ = 0;
};

}  // namespace gridfold::standing
