// Chooses how a set of partials reaches the owner, and where the reducers sit, from measured links and speeds.
#pragma once

#include <functional>
#include <vector>

#include "coordinator/fleet/fleet_view.hpp"
#include "coordinator/merging/merge_shape.hpp"
#include "schema/ids.hpp"
#include "schema/partial_keys.hpp"
#include "schema/units.hpp"

namespace gridfold {

struct MergeNode {
  NodeId id{};
  AccessRates access;
  BytesPerSecond speed;  // At which it merges or encodes partials; above zero.
  double bytes = 0;      // Of its partial. A node without one may still serve as a reducer.
  KeySample keys;        // Empty where rows have no key, and so never shrink in a merge.
};

struct MergeView {
  NodeId root{};
  AccessRates root_access;
  std::vector<MergeNode> nodes;  // Without the root.
  std::function<LinkEstimate(NodeId from, NodeId to)> link;
};

struct Hop {
  NodeId from{};
  NodeId to{};
  PartSet parts = kAllParts;
  double bytes = 0;
};

// The first level carries the nodes' own partials. Each later one has one hop from each reducer of the level before.
struct MergePlan {
  MergeShape shape = MergeShape::direct;
  std::vector<std::vector<Hop>> levels;
  double seconds = 0;

  [[nodiscard]] double network_bytes() const;
};

// The fastest plan of the `wanted` shape, or the direct one where there are too few nodes for that.
[[nodiscard]] MergePlan plan_merge(const MergeView& view, MergeShape wanted);

// Whether the partials share enough keys for a reducer to send on clearly less than it gets.
[[nodiscard]] bool shrink_when_merged(const MergeView& view);

// A partial up to this size should leave without asking: with `senders` of them on their way to the root over `link`,
// no plan could win back the round trips that it costs.
[[nodiscard]] std::uint64_t direct_bytes(const LinkEstimate& link, std::size_t senders);

}  // namespace gridfold
