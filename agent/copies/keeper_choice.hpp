// Which peer an origin asks next to keep a table.
#pragma once

#include <optional>
#include <set>

#include "agent/copies/copy_port.hpp"

namespace gridfold::copies {

// At another site, and not metered. A node with no site counts as alone at its own.
[[nodiscard]] bool may_keep(const Surroundings& around, NodeId peer);

// Of the peers that may keep it, those at a site without one of `keepers` come first, then those behind a clearly
// faster link. A hash of the two ids decides among equals, which spreads a fleet's copies and does not change as it
// grows.
[[nodiscard]] std::optional<NodeId> next_keeper(NodeId self, const Surroundings& around,
                                                const std::set<NodeId>& keepers, const std::set<NodeId>& passed_over);

}  // namespace gridfold::copies
