// The physical bound of a simulated job, whose speeds and links may change while it runs.
#pragma once

#include <optional>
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

// The bound again, from the work that `timeline` had left at the last slowdown. nullopt where no node slows.
[[nodiscard]] std::optional<double> recomputed_bound(std::span<const NodeModel> nodes, const Timeline& timeline);

}  // namespace gridfold::sim
