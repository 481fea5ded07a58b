// The physical bound of a simulated job, whose speeds and links may change while it runs.
#pragma once

#include <span>

#include "tools/sim/model.hpp"
#include "tools/sim/timeline.hpp"

namespace gridfold::sim {

struct Bound {
  double seconds = 0;
  double excess_bytes = 0;  // What must move to reach it.
};

// No policy can beat it, even one that knows every change beforehand.
[[nodiscard]] Bound bound_of(std::span<const NodeModel> nodes);

// The bound again, from the work left at `now`. `timeline` reaches up to then, and `sent` has the bytes that have left
// in each of its transfers.
[[nodiscard]] double bound_from_state(std::span<const NodeModel> nodes, double now, const Timeline& timeline,
                                      std::span<const double> sent);

}  // namespace gridfold::sim
