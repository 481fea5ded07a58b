// Buckets of time on a zone's clock, one at a time, and the range of times that can be computed on.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "agent/columns/calendar.hpp"

namespace gridfold::engine {

inline constexpr const char* kOutOfRange = "a time falls outside the years 1678 to 2261";
inline constexpr std::int64_t kLastDay =
    std::numeric_limits<std::int64_t>::max() / kNanosPerDay - 2;  // Room for any offset.
inline constexpr std::int64_t kLastMoment = kLastDay * kNanosPerDay;

[[nodiscard]] inline bool in_range(std::int64_t moment) { return -kLastMoment < moment && moment < kLastMoment; }

// In months, or else in nanoseconds.
struct BucketWidth {
  std::int64_t months = 0;
  std::int64_t nanos = 0;
  std::int64_t offset = 0;  // By which buckets start later on the local clock.
  bool operator==(const BucketWidth&) const = default;
};

// The start of the stamp's bucket, and of the one after it. nullopt out of range, or for no width.
[[nodiscard]] std::optional<std::int64_t> bucket_of(BucketWidth width, std::int64_t stamp, const Zone& zone);
[[nodiscard]] std::optional<std::int64_t> next_bucket(BucketWidth width, std::int64_t stamp, const Zone& zone);

}  // namespace gridfold::engine
