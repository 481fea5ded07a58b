// What the pull policies share: a node with a free slot and no task of its own takes one from a donor.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "coordinator/placement/policy.hpp"

namespace gridfold {

// Gives one of `donors`: the nodes that have queued tasks, of which there is at least one. It may reorder them.
using ChooseDonor = std::function<std::size_t(std::size_t taker, std::span<std::size_t> donors)>;

// Fills every free slot, booking each move in `view` before the next choice.
[[nodiscard]] std::vector<Move> pull(StageView& view, const ChooseDonor& choose);

}  // namespace gridfold
