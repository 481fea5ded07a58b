#include "coordinator/placement/bound.hpp"

#include <algorithm>

namespace gridfold {
namespace {

constexpr double kBoundPrecision = 1e-12;  // Relative.

double room_bytes(std::span<const NodeCapacity> nodes, double seconds) {
  double room = 0;
  for (const NodeCapacity& node : nodes) {
    room += std::clamp(node.speed * seconds - node.data, 0.0, node.downlink * seconds);
  }
  return room;
}

}  // namespace

double bound_seconds(std::span<const NodeCapacity> nodes) {
  double too_soon = 0;  // Until then, some node cannot shed its excess.
  double enough = 0;    // By then, no node has any.
  for (const NodeCapacity& node : nodes) {
    too_soon = std::max(too_soon, node.data / (node.speed + node.uplink));
    enough = std::max(enough, node.data / node.speed);
  }
  while (enough - too_soon > enough * kBoundPrecision) {
    const double middle = (too_soon + enough) / 2;
    (excess_bytes(nodes, middle) <= room_bytes(nodes, middle) ? enough : too_soon) = middle;
  }
  return enough;
}

double excess_bytes(std::span<const NodeCapacity> nodes, double seconds) {
  double excess = 0;
  for (const NodeCapacity& node : nodes) excess += std::max(0.0, node.data - node.speed * seconds);
  return excess;
}

}  // namespace gridfold
