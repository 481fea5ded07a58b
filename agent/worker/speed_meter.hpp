// How fast one slot works through input, by its latest tasks.
#pragma once

#include <algorithm>
#include <cstdint>

#include "schema/units.hpp"

namespace gridfold {

// A speed means little until it spans several of the kernel's time slices.
inline constexpr Duration kWarmUp = std::chrono::milliseconds(50);

class SpeedMeter {
 public:
  void observe(std::uint64_t bytes, Duration took) {
    const double memory = is_change(bytes, took) ? 0 : std::max(kMemory, 1 - to_seconds(took) / kLeastSpanSeconds);
    bytes_ = bytes_ * memory + static_cast<double>(bytes);
    seconds_ = seconds_ * memory + to_seconds(took);
  }

  // 0 before the first task.
  [[nodiscard]] double bytes_per_second() const { return seconds_ > 0 ? bytes_ / seconds_ : 0; }

  // The same, allowing for a task that is still running after `elapsed`, so that a stall shows before it ends.
  [[nodiscard]] double bytes_per_second(std::uint64_t bytes, Duration elapsed) const {
    if (seconds_ <= 0) return 0;
    SpeedMeter later = *this;
    later.observe(bytes, elapsed);
    return std::min(bytes_per_second(), later.bytes_per_second());
  }

 private:
  static constexpr double kMemory = 0.75;  // About the last four tasks, which smooths an odd one.

  // Short tasks are remembered for this long, since one that is held up by a busy machine takes as long as hundreds.
  static constexpr double kLeastSpanSeconds = 0.2;

  // A task this far from what was expected, by both measures, is no hiccup of a busy machine: the past no longer
  // counts.
  static constexpr double kChangeFactor = 2;
  static constexpr double kChangeSeconds = 0.5;

  [[nodiscard]] bool is_change(std::uint64_t bytes, Duration took) const {
    if (bytes_ <= 0) return false;
    const auto [less, more] = std::minmax({static_cast<double>(bytes) * seconds_ / bytes_, to_seconds(took)});
    return more > less * kChangeFactor && more > less + kChangeSeconds;
  }

  double bytes_ = 0;
  double seconds_ = 0;
};

}  // namespace gridfold
