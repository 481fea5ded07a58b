// Pushes windows over series, and the grouping or selection after them, down to the nodes.
// A node finishes each of its series as if it had all of it, and lists them by hash. Where the owner finds one listed
// twice, as for a meter that moved, the job runs again with those series named as roaming: their rows travel, and are
// finished on the owner.
#pragma once

#include "agent/engine/steps.hpp"

namespace gridfold::engine {

inline constexpr std::size_t kMaxRoamingSeries = 10'000;  // They travel in the plan. With more, all rows travel.

// Its `confirm` puts the series that were listed twice into `found`. All the arguments outlive it.
[[nodiscard]] std::unique_ptr<Operator> make_whole_series(const Plan& plan, const WholeSeries& series,
                                                          Surroundings& surroundings, std::vector<std::int64_t>& found);

}  // namespace gridfold::engine
