// Keeps the picture of the fleet fresh: sends this node's heartbeats and probes and, on the coordinator, takes
// everyone's heartbeats, watches for silence and hands out probe turns.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "agent/net/network.hpp"
#include "agent/node/config.hpp"
#include "agent/node/reachability.hpp"
#include "agent/node/traffic_meter.hpp"
#include "coordinator/election/election.hpp"
#include "coordinator/fleet/probing.hpp"
#include "schema/fleet_generated.h"

namespace gridfold {

struct MonitorEvents {
  std::function<void(NodeId to, const wire::FleetMessageT&)> send;  // Reliably, and to this node too.
  std::function<Vitals()> vitals;
  std::function<void()> on_liveness_change;
  std::function<void()> on_coordinator_failing;
  std::function<void(NodeId member)> on_undialable;  // Only on the coordinator.
};

class Monitor {
 public:
  Monitor(EventLoop& loop, NodeId self, const std::filesystem::path& folder, Config config,
          const election::Election& election, Network& network, MonitorEvents events);

  void note_members();       // After the record has changed.
  void note_coordinator();   // After the coordinator or the term has changed.
  void repeat_heartbeats();  // The coordinator may have missed some.
  void take(NodeId from, const wire::FleetMessageT& message);

  [[nodiscard]] const Fleet& fleet() const { return fleet_; }

  [[nodiscard]] std::optional<Allowance> allowance() const;

  // Stricter than the fleet's `is_up`, which presumes.
  [[nodiscard]] bool hears(NodeId member) const;
  [[nodiscard]] std::vector<wire::MemberStatusT> statuses() const;
  [[nodiscard]] std::vector<wire::MemberStatusT> terse_statuses() const;  // One at its cap on traffic is not up.
  [[nodiscard]] std::optional<double> clock_ahead(NodeId member) const;   // In seconds, of this node's.

  // Runs by itself a few times a second.
  void poll();
  void send_heartbeat();  // At once, even on a metered link, if anything has changed.

 private:
  [[nodiscard]] bool is_heartbeat_due() const;
  [[nodiscard]] bool is_failing(NodeId member) const;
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
  Reachability reach_;
  std::optional<TrafficMeter> meter_;
  HeartbeatWriter heartbeats_;
  Instant heartbeat_due_{};   // On a metered link,
  Allowance told_allowance_;  // unless this is far off by then.
  std::int64_t told_origin_ = 0;
  ProbeTurns turns_;
  ProbeBudget budget_;
  bool probing_ = false;
  Alarm alarm_;
};

}  // namespace gridfold
