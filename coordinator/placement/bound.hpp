// The physical bound: the shortest time in which a fleet's processors and links could finish a stage, if its input
// could be cut and moved at will.
#pragma once

#include <span>

namespace gridfold {

// Rates are in bytes a second. The speed is above zero; a link may be zero or infinite.
struct NodeCapacity {
  double data = 0;
  double speed = 1;
  double uplink = 0;
  double downlink = 0;
};

// The smallest T at which every node can shed its excess, `data - speed * T <= uplink * T`, and the excesses fit in the
// room elsewhere, the sum of `min(max(speed * T - data, 0), downlink * T)`.
[[nodiscard]] double bound_seconds(std::span<const NodeCapacity> nodes);

// The bytes that must change node for the stage to end within `seconds`.
[[nodiscard]] double excess_bytes(std::span<const NodeCapacity> nodes, double seconds);

}  // namespace gridfold
