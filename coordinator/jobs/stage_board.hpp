// What the coordinator knows of one stage: each worker's latest report, and the orders that it does not reflect yet.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "coordinator/fleet/fleet_view.hpp"
#include "coordinator/placement/policy.hpp"
#include "coordinator/placement/speculation.hpp"
#include "schema/job_message.hpp"

namespace gridfold {

class StageBoard {
 public:
  void add(NodeId node) { workers_[node]; }
  [[nodiscard]] std::vector<NodeId> nodes() const;
  [[nodiscard]] std::size_t size() const { return workers_.size(); }

  // Both are false where the node is not on the board. A forgotten node stays on it, and out of view until it reports.
  bool remove(NodeId node) { return workers_.erase(node) > 0; }
  bool forget(NodeId node);

  void update(NodeId node, const wire::ReportT& report);

  // The order's number, which the holder's reports acknowledge. A count of 0 orders a backup or a renewal.
  [[nodiscard]] std::uint32_t record_order(NodeId holder, NodeId taker, std::uint32_t count);

  // The nodes that have reported, as they will be once every order has arrived. It refers to `fleet`.
  [[nodiscard]] StageView view(const FleetView& fleet, const wire::BriefT& brief) const;

  // The standing loans that can be made now, which `view` counts as made. A holder's are left out until it has seen
  // every order.
  [[nodiscard]] std::vector<Move> renewals(const StageView& view) const;

  // The attempts that may be backed up, for `view`. A holder's are left out until it has seen every order.
  [[nodiscard]] std::vector<AttemptView> open_attempts(const StageView& view) const;

 private:
  struct Order {
    std::uint32_t number;
    NodeId taker;
    std::uint32_t count;
  };
  struct Worker {
    std::optional<wire::ReportT> report;
    std::vector<Order> orders;
  };

  // This stage's speed over the calibrated speed, among the nodes that have measured it.
  [[nodiscard]] std::optional<double> pace(const FleetView& fleet) const;

  // The mean of the partials that have left so far; 0 before the first.
  [[nodiscard]] double partial_bytes() const;

  // Until a partial has left, charges each node that has had no task for the partial that a first one would give it.
  void charge_newcomers(StageView& view, const FleetView& fleet, NodeId owner) const;

  // The view has a node for each entry of `places`.
  void add_loans(StageView& view, const std::map<NodeId, std::size_t>& places) const;
  void add_standing_loans(StageView& view, const std::map<NodeId, std::size_t>& places) const;

  std::map<NodeId, Worker> workers_;
  std::uint32_t last_order_ = 0;
};

}  // namespace gridfold
