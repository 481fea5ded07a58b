// Speculation: which tasks that are under way should be started again on idle nodes. Any policy may be followed by it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "coordinator/placement/stage_view.hpp"

namespace gridfold {

// An attempt at a task that may be backed up. `holder` and `runner` index StageView::nodes.
struct AttemptView {
  std::size_t holder = 0;
  std::uint32_t task = 0;
  std::size_t runner = 0;
  double bytes = 0;
  bool in_transit = false;
  double transit_seconds = 0;  // For how long its input has been on the way.
  double overdue_seconds = 0;  // How far the runner is behind with what it is running.
};

struct Backup {
  std::size_t holder = 0;
  std::uint32_t task = 0;
  std::size_t runner = 0;  // May be the holder.
  double moved_bytes = 0;
  bool operator==(const Backup&) const = default;
};

// The backups to start now, once the policy's moves are booked in `view`. The task that will finish last goes first, to
// the idle node that would finish it soonest, its transfer counted, for as long as that is sooner by a clear margin.
// The tasks after that are backed up only by their holders.
// A holder lists its attempts in the order in which it gave them out.
[[nodiscard]] std::vector<Backup> plan_backups(StageView view, std::span<const AttemptView> attempts);

}  // namespace gridfold
