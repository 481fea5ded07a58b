// Who probes whom, and when. The coordinator hands out turns, because probes that share an uplink or a downlink spoil
// each other; each node keeps its own budget, which so outlasts coordinators.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "coordinator/fleet/fleet.hpp"

namespace gridfold {

struct ProbeTurn {
  NodeId from{};
  NodeId to{};
  auto operator<=>(const ProbeTurn&) const = default;
};

class ProbeTurns {
 public:
  // Gives the node its few partners among those added before. Add members in order of id; repeats do nothing.
  void add_member(NodeId node);
  void add_pair(NodeId first, NodeId second);  // Beyond those, such as a node and its relay.

  // The turns that start now. A node has one partner at a time: even the receipts for another's probe would take a
  // good part of a slow link.
  [[nodiscard]] std::vector<ProbeTurn> start(const Fleet& fleet, Instant now);

  void end(ProbeTurn turn);  // Whether or not it measured anything.

 private:
  struct Pair {
    ProbeTurn turn;
    Instant due{};
    Duration retry_gap{};  // Zero unless its last turn left it without a rate.
    bool had_rate = false;
  };

  [[nodiscard]] static bool is_due(Pair& pair, const Fleet& fleet, Instant now);

  std::vector<NodeId> members_;
  std::vector<Pair> pairs_;
  std::set<std::pair<NodeId, NodeId>> paired_;
  std::map<ProbeTurn, Instant> open_;  // With the time at which each is given up.
};

inline constexpr std::uint64_t kMaxProbeBytes = 2 * kMegabyte;
inline constexpr std::uint64_t kProbeBytesAtStart = 32 * kMegabyte;  // Enough for all of a node's partners.
inline constexpr std::uint64_t kProbeBytesPerDay = 8 * kMegabyte;

class ProbeBudget {
 public:
  // Whether a probe of kMaxProbeBytes may start.
  [[nodiscard]] bool allows_probe(Instant now) const;
  void spend(std::uint64_t bytes, Instant now);

 private:
  Instant paid_off_ = Instant::min();  // When all that has been spent will have been earned again.
};

}  // namespace gridfold
