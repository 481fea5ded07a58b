// Time, sizes and rates. Scheduling time is monotonic: no decision depends on the wall clock.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "schema/ids.hpp"

namespace gridfold {

using Duration = std::chrono::nanoseconds;
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;
inline constexpr Instant kNever = Instant::max();

[[nodiscard]] constexpr double to_seconds(Duration span) { return std::chrono::duration<double>(span).count(); }
[[nodiscard]] constexpr Duration from_seconds(double seconds) {
  return std::chrono::duration_cast<Duration>(std::chrono::duration<double>(seconds));
}

using Bytes = std::vector<std::uint8_t>;
using ByteView = std::span<const std::uint8_t>;
inline constexpr std::uint64_t kMegabyte = 1'000'000;

struct BytesPerSecond {
  double value = 0;
  auto operator<=>(const BytesPerSecond&) const = default;  // NOLINT(modernize-use-nullptr): clang 14 misreads it.
};

// One direction of the path between two nodes.
struct LinkEstimate {
  Duration round_trip{};
  BytesPerSecond rate;
};

// What a node has measured of its link to a peer.
struct LinkMeasurement {
  NodeId peer{};
  Duration round_trip{};               // Without queueing.
  std::optional<BytesPerSecond> rate;  // From the node to the peer.
};

}  // namespace gridfold
