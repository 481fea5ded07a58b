// The two ways in which copying holds itself back: a bucket that refills, and retries that grow apart.
#pragma once

#include <algorithm>

#include "schema/units.hpp"

namespace gridfold::copies {

// Starts full, and regains `capacity` in each `period`. It may be overdrawn.
class Bucket {
 public:
  Bucket(double capacity, Duration period, Instant now)
      : capacity_(capacity), per_second_(capacity / to_seconds(period)), balance_(capacity), at_(now) {}

  [[nodiscard]] double balance(Instant now) const {
    return std::min(capacity_, balance_ + per_second_ * to_seconds(now - at_));
  }

  void spend(double amount, Instant now) {
    balance_ = balance(now) - amount;
    at_ = now;
  }

 private:
  double capacity_;
  double per_second_;
  double balance_;
  Instant at_;
};

// How often origin and keeper check on each other when nothing happens. Cheap even on a metered link.
inline constexpr Duration kCheckGap = std::chrono::hours(3);

// Due at once, and then after twice as long each time, up to kCheckGap.
class Retry {
 public:
  [[nodiscard]] bool is_due(Instant now) const { return now >= due_; }

  void tried(Instant now) {
    due_ = now + gap_;
    gap_ = std::min(2 * gap_, kCheckGap);
  }

 private:
  Instant due_{};
  Duration gap_ = std::chrono::seconds(2);
};

}  // namespace gridfold::copies
