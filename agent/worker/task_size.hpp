// How much input makes one task.
#pragma once

#include <algorithm>
#include <cstdint>

#include "schema/units.hpp"

namespace gridfold {

// A task is small enough to move in a moment, and large enough that starting it costs nothing beside running it.
inline constexpr std::uint64_t kTaskBytes = 1 * kMegabyte;

// A smaller snapshot is cut finer, as far as its splits allow, so that threads and takers can share it evenly.
inline constexpr std::uint64_t kWantedTasks = 32;

// For a node whose snapshot has `total_bytes`. A single split may be larger.
[[nodiscard]] constexpr std::uint64_t task_bytes_for(std::uint64_t total_bytes) {
  return std::min(kTaskBytes, (total_bytes + kWantedTasks - 1) / kWantedTasks);
}

}  // namespace gridfold
