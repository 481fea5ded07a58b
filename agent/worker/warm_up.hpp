// The start of a stage, in which a node's speed is not yet known well enough to move its tasks.
#pragma once

#include <algorithm>
#include <cstdint>

#include "schema/limits.hpp"
#include "schema/units.hpp"

namespace gridfold {

class WarmUp {
 public:
  WarmUp(Instant start, std::uint32_t slots) : start_(start), end_(start + kSpan), first_tasks_left_(slots) {}

  [[nodiscard]] Instant end() const { return end_; }

  // True where the task's time says nothing of later ones, having gone into groups that they will find ready.
  [[nodiscard]] bool excuses(std::uint64_t input_bytes, std::uint64_t output_growth, Instant now) {
    if (first_tasks_left_ == 0) return false;
    --first_tasks_left_;
    if (output_growth <= std::max<std::uint64_t>(input_bytes, kMegabyte) || now > start_ + kLongestExcused)
      return false;
    end_ = now + kSpan;
    return true;
  }

 private:
  static constexpr Duration kSpan = std::chrono::milliseconds(50);  // Several of the kernel's time slices.
  static constexpr Duration kLongestExcused = std::chrono::milliseconds(200);

  Instant start_;
  Instant end_;
  std::uint32_t first_tasks_left_;
};

}  // namespace gridfold
