// Keeps the record true about this node, and tells one machine from another that claims to be the same node.
#pragma once

#include <functional>
#include <optional>

#include "agent/node/config.hpp"
#include "agent/node/seat.hpp"
#include "coordinator/fleet/fleet_view.hpp"
#include "coordinator/trust/twin_watch.hpp"

namespace gridfold {

class Presence {
 public:
  Presence(EventLoop& loop, Seat& seat, Config config, std::function<Vitals()> vitals);

  void mark(election::Message& outgoing) const;

  // False for a message of an incarnation that has been replaced, unless it only asks for the record that says so.
  [[nodiscard]] bool admits(NodeId from, const election::Message& message);

  void check_soon();  // It also checks by itself, every few seconds.

 private:
  void check();
  void report(NodeId coordinator, const Member& recorded);
  void rejoin(const Member& recorded);

  Seat& seat_;
  Config config_;
  std::function<Vitals()> vitals_;
  std::uint32_t run_;
  TwinWatch twins_;

  WallTime started_;
  bool is_asking_ = false;
  std::optional<std::uint32_t> granted_incarnation_;
  Alarm alarm_;
};

}  // namespace gridfold
