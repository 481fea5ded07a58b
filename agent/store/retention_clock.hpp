// The time by which readings are judged old. A wall clock that leaps ahead would make every reading look old, and
// cannot be told from a long outage, so this one follows only what it can vouch for. Times are nanoseconds since 1970.
#pragma once

#include <algorithm>
#include <cstdint>

#include "agent/columns/calendar.hpp"
#include "schema/units.hpp"

namespace gridfold {

// A clock that shows less, in 2020, has never been set.
inline constexpr std::int64_t kEarliestSetClock = 18'262 * kNanosPerDay;

// A lead beyond this is taken for a wrong clock, and none of it is ever believed unasked.
inline constexpr std::int64_t kLongestOutage = 366 * kNanosPerDay;

// What to record as the time of a write, after one at `earlier`.
[[nodiscard]] constexpr std::int64_t time_of_write(std::int64_t earlier, std::int64_t wall) {
  return earlier >= kEarliestSetClock && wall - earlier > kLongestOutage ? earlier : std::max(earlier, wall);
}

class RetentionClock {
 public:
  static constexpr std::int64_t kBelievedLead = kNanosPerDay;  // A night without power, or a clock's correction.
  static constexpr std::int64_t kCatchUpShare = 24;            // After a longer outage it gains an hour a day.

  explicit RetentionClock(std::int64_t believed) : believed_(believed) {}

  // `passed` is how long the node has run since the last call. Never later than `wall`.
  std::int64_t advance(std::int64_t wall, Duration passed) {
    const bool is_set = believed_ >= kEarliestSetClock;
    believed_ += passed.count();
    const std::int64_t lead = wall - believed_;
    if (!is_set || lead <= kBelievedLead) {
      believed_ = std::max(believed_, wall);
    } else if (lead <= kLongestOutage) {
      believed_ += passed.count() / kCatchUpShare;
    }
    return std::min(believed_, wall);
  }

 private:
  std::int64_t believed_;
};

}  // namespace gridfold
