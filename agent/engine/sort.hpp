// Orders the rows of a batch.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "agent/engine/plan.hpp"

namespace gridfold::engine {

inline constexpr std::uint64_t kSortBytesPerRow = 28;  // What sorting takes beside the batch.

// The numbers of the first `wanted` rows in that order. Text compares byte by byte.
[[nodiscard]] std::vector<std::uint32_t> sorted_rows(const Batch& batch, std::span<const SortKey> order,
                                                     std::uint64_t wanted);

}  // namespace gridfold::engine
