// How much lent input a node holds in memory. Workers enforce these limits, and the coordinator plans within them.
#pragma once

#include <cstdint>

#include "schema/units.hpp"

namespace gridfold {

// Tasks are cut at about a megabyte, so the two figures mostly agree. The bytes let many small tasks fill a long link,
// and the count lets a few oversized ones overlap.
struct InputLimit {
  std::uint32_t tasks;
  std::uint64_t bytes;

  [[nodiscard]] constexpr bool admits(std::uint64_t task_count, double total_bytes) const {
    return task_count <= tasks || total_bytes <= static_cast<double>(bytes);
  }
};

inline constexpr InputLimit kShippingLimit{12, 12 * kMegabyte};  // Read by a holder and not yet delivered; more wait.
inline constexpr InputLimit kBorrowingLimit{8, 16 * kMegabyte};  // Waiting for a taker's slot; more are declined.

// A backup must promise to save this much. Less is lost in the delays of reports and of a busy machine.
inline constexpr Duration kLeastBackupGain = std::chrono::milliseconds(100);

}  // namespace gridfold
