// Keeps the picture of the fleet fresh: sends this node's heartbeats, address and probes and, on the coordinator, takes
// everyone's heartbeats, watches for silence and hands out probe turns.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "agent/net/network.hpp"
#include "agent/node/config.hpp"
#include "coordinator/election/election.hpp"
#include "coordinator/fleet/probing.hpp"
#include "schema/fleet_generated.h"

namespace gridfold {

struct MonitorEvents {
  std::function<void(NodeId to, const wire::FleetMessageT&)> send;  // Reliably, and to this node too.
  std::function<Vitals()> vitals;
  std::function<void()> on_liveness_change;
};

class Monitor {
 public:
  Monitor(EventLoop& loop, NodeId self, Config config, const election::Election& election, Network& network,
          MonitorEvents events);

  void note_members();       // After the record has changed.
  void note_coordinator();   // After the coordinator or the term has changed.
  void repeat_heartbeats();  // The coordinator may have missed some.
  void take(NodeId from, const wire::FleetMessageT& message);

  [[nodiscard]] const Fleet& fleet() const { return fleet_; }

  // Stricter than the fleet's `is_up`, which presumes.
  [[nodiscard]] bool hears(NodeId member) const;
  [[nodiscard]] std::vector<wire::MemberStatusT> statuses() const;

  // Runs by itself a few times a second.
  void poll();

 private:
  void send_heartbeat();
  void check_address();
  void judge_members();
  void hand_out_turns();
  void probe(NodeId peer);
  void end_turn(NodeId peer);
  void tell_coordinator(const wire::FleetMessageT& message);

  NodeId self_;
  Config config_;
  const election::Election& election_;
  Network& network_;
  MonitorEvents events_;
  Fleet fleet_;
  HeartbeatWriter heartbeats_;
  ProbeTurns turns_;
  ProbeBudget budget_;
  bool probing_ = false;
  Instant address_check_due_{};
  Alarm alarm_;
};

}  // namespace gridfold
