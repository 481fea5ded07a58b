// How fast a link or a slot works over time: steady, slowed from some moment on, or following a trace.
#pragma once

#include <cstddef>
#include <limits>
#include <memory>

#include "tools/lab/scenario.hpp"

namespace gridfold::sim {

inline constexpr double kForever = std::numeric_limits<double>::infinity();

// Times are in seconds.
struct Rate {
  double nominal = lab::kUnlimited.value;  // Bytes a second.
  double slow_at = kForever;
  double slow_by = 1;
  std::shared_ptr<const lab::Trace> trace;
  std::size_t trace_start = 0;

  [[nodiscard]] bool is_limited() const { return nominal < lab::kUnlimited.value; }
  [[nodiscard]] double at(double time) const;
  [[nodiscard]] double next_change(double time) const;

  [[nodiscard]] double bytes_between(double start, double end) const;
  [[nodiscard]] double end_of(double bytes, double start) const;  // kForever if after the longest job.
};

}  // namespace gridfold::sim
