// The links that nodes have measured, and from them an estimate of every other pair.
//
// The model is a star. A node has a delay to the network's core, an uplink and a downlink; a pair's round trip is the
// sum of the two delays, and its rate is the lesser of the sender's uplink and the receiver's downlink.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "coordinator/fleet/fleet_view.hpp"
#include "schema/ids.hpp"
#include "schema/units.hpp"

namespace gridfold {

// For a node of which nothing is known: a mobile link, so that no plan counts on more than it is likely to get.
inline constexpr LinkEstimate kGuessedLink{std::chrono::milliseconds(100), {100'000}};

class LinkMap {
 public:
  void record(NodeId from, const LinkMeasurement& link);
  void forget(NodeId from);

  [[nodiscard]] std::span<const LinkMeasurement> measured_by(NodeId from) const;  // In order of peer.
  [[nodiscard]] const LinkMeasurement* measured(NodeId from, NodeId to) const;    // Null where it was not.

  // The first call after a change fits the model again, in time linear in the number of measured links.
  [[nodiscard]] LinkEstimate estimate(NodeId from, NodeId to) const;
  [[nodiscard]] AccessRates access(NodeId node) const;
  [[nodiscard]] Duration round_trip_to_core(NodeId node) const { return from_seconds(spoke(node).delay_s); }

 private:
  struct Spoke {
    double delay_s = 0;
    BytesPerSecond up;  // Zero where it is unknown, as is `down`.
    BytesPerSecond down;
  };

  void fit() const;
  [[nodiscard]] Spoke spoke(NodeId node) const;

  std::unordered_map<NodeId, std::vector<LinkMeasurement>> links_;
  mutable std::unordered_map<NodeId, Spoke> spokes_;  // Empty until fitted.
};

}  // namespace gridfold
