// Finds a reading that two nodes hold, exactly and in bounded memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include "agent/engine/fold.hpp"

namespace gridfold {

// Runs a plan of the engine over the fleet. `rows` may call it again.
using PlanRunner = std::function<Result<>(Bytes plan, const BatchSink& rows)>;

// Readings that are compared at a time: about 2 MB.
inline constexpr std::uint32_t kReadingsPerSlice = 32'768;

struct TimeWindow {
  std::int64_t first = INT64_MIN;
  std::int64_t last = INT64_MAX;

  [[nodiscard]] TimeWindow joined(TimeWindow other) const {
    return {std::min(first, other.first), std::max(last, other.last)};
  }
};

// False where every node's rows are its own by definition.
[[nodiscard]] bool can_have_duplicates(const TableSchema& table);

// Errc::conflict, with the reading, both nodes and the cure, where `window` has one. It finds each series' first and
// last time on each node, and compares readings only where those spans overlap.
[[nodiscard]] Result<> refuse_duplicates(const TableSchema& table, const PlanRunner& run, TimeWindow window,
                                         std::uint32_t readings_per_slice = kReadingsPerSlice);

}  // namespace gridfold
