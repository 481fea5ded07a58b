// How fast one slot works through input, by its latest tasks.
#pragma once

#include <cstdint>

#include "schema/units.hpp"

namespace gridfold {

class SpeedMeter {
 public:
  void observe(std::uint64_t bytes, Duration took) {
    bytes_ = bytes_ * kMemory + static_cast<double>(bytes);
    seconds_ = seconds_ * kMemory + to_seconds(took);
  }

  // 0 before the first task. `overdue` is how far a running task is behind, so that a stall shows before it ends.
  [[nodiscard]] double bytes_per_second(double overdue = 0) const {
    return seconds_ > 0 ? bytes_ / (seconds_ + overdue) : 0;
  }

 private:
  static constexpr double kMemory = 0.75;  // About the last four tasks: follows a change of load, smooths one odd task.

  double bytes_ = 0;
  double seconds_ = 0;
};

}  // namespace gridfold
