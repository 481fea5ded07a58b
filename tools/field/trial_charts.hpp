// A field trial's pictures, as SVG. Each takes the runs of at least one policy.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/field/trial_record.hpp"

namespace gridfold::field {

inline constexpr std::size_t kMaxChartedNodes = 24;  // More rows are a wall of bars.

// A row a policy, with a dot for each run and a stroke at their median.
[[nodiscard]] std::string draw_times(std::span<const PolicyRuns> policies);
[[nodiscard]] std::string draw_traffic(std::span<const PolicyRuns> policies);

// A picture a policy, on one scale: the tasks that each of the busiest nodes held and ran, as means.
[[nodiscard]] std::vector<std::string> draw_placements(std::span<const PolicyRuns> policies);

}  // namespace gridfold::field
