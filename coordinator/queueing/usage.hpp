// How many slots something has had lately.
#pragma once

#include <algorithm>
#include <cmath>

#include "schema/units.hpp"

namespace gridfold {

// A level that changes in steps, and its mean over about the last `span`.
class Usage {
 public:
  explicit Usage(Duration span) : span_(span) {}

  void set(double level, Instant now) {
    mean_ = mean(now);
    since_ = now;
    level_ = level;
  }
  void add(double change, Instant now) { set(level_ + change, now); }

  [[nodiscard]] double level() const { return level_; }

  // `time` may be ahead, if the level stays.
  [[nodiscard]] double mean(Instant time) const {
    return level_ + (mean_ - level_) * std::exp(-std::max(0.0, to_seconds(time - since_)) / to_seconds(span_));
  }

 private:
  Duration span_;
  Instant since_{};
  double level_ = 0;
  double mean_ = 0;
};

}  // namespace gridfold
