// Who keeps copies of a node's table, as the fleet's status tells it.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "agent/api/service.hpp"
#include "agent/columns/calendar.hpp"

namespace gridfold {

struct CopyPlace {
  const NodeStatus* keeper;
  const KeptCopy* copy;
};

// Newest first, and pointing into `status`. Keepers tell of their copies, so those of a dead node are listed too.
// A status marks the name of an origin that has left, so a later node of that name gets none of its copies.
[[nodiscard]] inline std::vector<CopyPlace> copies_of(const FleetStatus& status, std::string_view node,
                                                      std::string_view table) {
  std::vector<CopyPlace> places;
  for (const NodeStatus& keeper : status.nodes) {
    if (!keeper.vitals) continue;
    for (const KeptCopy& copy : keeper.vitals->kept) {
      if (copy.origin == node && copy.table == table) places.push_back({&keeper, &copy});
    }
  }
  std::ranges::stable_sort(places, std::greater(), [](const CopyPlace& place) { return place.copy->as_of; });
  return places;
}

[[nodiscard]] inline std::string as_of_text(const KeptCopy& copy) {
  return timestamp_text(copy.as_of * kNanosPerSecond);
}

}  // namespace gridfold
