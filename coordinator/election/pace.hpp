// How long to wait for a peer, from the round trips measured to it.
#pragma once

#include <algorithm>
#include <chrono>

#include "schema/units.hpp"

namespace gridfold::election {

// The silence put up with on a fast link. The first sets the time to replace a leader, the second to miss a node.
inline constexpr Duration kVoterPatience = std::chrono::milliseconds(1200);
inline constexpr Duration kMemberPatience = std::chrono::milliseconds(2800);
inline constexpr Duration kMaxPatience = std::chrono::seconds(30);  // A slower link is as good as broken.

// On a metered link a beat and its answer must come to under 50 MB a month, yet keep a NAT's mapping alive.
inline constexpr Duration kMeteredBeatGap = std::chrono::seconds(50);
inline constexpr Duration kMeteredPatience = kMeteredBeatGap + std::chrono::seconds(15);

// Round trips as the election sees them, with queues and busy processors. It rises at once and falls gradually.
class Pace {
 public:
  void observe(Instant sent, Instant now) {
    if (sent > now || sent < now - kMaxPatience) return;  // From before a restart or a freeze.
    round_trip_ = std::max(now - sent, round_trip_ * 3 / 4);
  }

  [[nodiscard]] Duration round_trip() const { return round_trip_; }

  [[nodiscard]] Duration patience(Duration on_fast_link) const {
    return std::clamp(on_fast_link / 2 + 4 * round_trip_, on_fast_link, kMaxPatience);
  }

 private:
  Duration round_trip_{};
};

}  // namespace gridfold::election
