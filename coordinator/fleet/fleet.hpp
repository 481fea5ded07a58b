// The coordinator's picture of its fleet, built from heartbeats and silences. Each coordinator starts a new one.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>

#include "coordinator/fleet/fleet_view.hpp"
#include "coordinator/fleet/heartbeat.hpp"
#include "coordinator/fleet/link_map.hpp"

namespace gridfold {

class Fleet final : public FleetView {
 public:
  void add_member(NodeId node, Instant now);  // It is presumed up. A second call does nothing.
  void take(NodeId from, const Heartbeat& heartbeat);

  // Two members that cannot be dialled reach each other through the relay.
  void set_relay(NodeId relay) { relay_ = relay; }
  void set_dialable(NodeId node, bool dialable);
  [[nodiscard]] bool is_relayed(NodeId from, NodeId to) const;

  // Judges a member by when anything last came from it. True where that changes `is_up`.
  bool judge(NodeId node, std::optional<Instant> last_heard, Duration silence_limit, Instant now);

  [[nodiscard]] bool is_up(NodeId node) const override;
  [[nodiscard]] std::optional<Instant> last_heard(NodeId node) const override;
  [[nodiscard]] const Vitals* vitals(NodeId node) const override;
  [[nodiscard]] LinkEstimate link(NodeId from, NodeId to) const override;
  [[nodiscard]] AccessRates access(NodeId node) const override { return links_.access(node); }
  [[nodiscard]] const LinkMap& links() const { return links_; }

 private:
  struct Node {
    Instant heard;  // Or added, if that is later.
    Instant judged;
    bool up = true;
    bool excused = false;
    std::unique_ptr<const Vitals> vitals;  // Apart, since only the coordinator has any but its own.
  };

  std::map<NodeId, Node> nodes_;
  LinkMap links_;
  NodeId relay_{};
  std::set<NodeId> undialable_;
};

}  // namespace gridfold
