// What a node tells its coordinator about itself. Only changes travel, so an idle node adds nothing to the election's
// beats, which are what show that it is alive.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "coordinator/fleet/fleet_view.hpp"

namespace gridfold {

namespace wire {
struct HeartbeatT;
}

// Enough for a keeper of thousands of copies. Of larger vitals only the figures are taken, and a fault says so.
inline constexpr std::size_t kMaxVitalsBytes = 2 * kMegabyte;

struct Heartbeat {
  bool first = false;  // It replaces all that was heard from the node before.
  std::optional<Vitals> vitals;
  std::vector<LinkMeasurement> links;
};

// Heartbeats must arrive in order and without loss. Where one may not have, start again with a new writer.
class HeartbeatWriter {
 public:
  // Nullopt where nothing has changed by enough to matter.
  [[nodiscard]] std::optional<Heartbeat> next(Vitals vitals, const std::vector<LinkMeasurement>& links);

 private:
  std::optional<Vitals> told_vitals_;
  std::map<NodeId, LinkMeasurement> told_links_;
};

[[nodiscard]] wire::HeartbeatT to_wire(const Heartbeat& heartbeat);
[[nodiscard]] Heartbeat from_wire(const wire::HeartbeatT& heartbeat);  // With every figure in a sane range.

}  // namespace gridfold
