// What a simulated coordinator is told of the fleet: the truth, or that off by the scenario's estimate_error.
#pragma once

#include <vector>

#include "coordinator/fleet/fleet_view.hpp"
#include "tools/sim/agenda.hpp"
#include "tools/sim/model.hpp"

namespace gridfold::sim {

// Of a link that follows a trace it gives the mean, and of a node that will slow, the first speed.
class Estimates : public FleetView {
 public:
  // Both outlive it.
  Estimates(const Model& model, const Agenda& agenda);

  [[nodiscard]] bool is_up(NodeId /*node*/) const override { return true; }
  [[nodiscard]] const Vitals* vitals(NodeId node) const override { return &vitals_[place_of(node)]; }
  [[nodiscard]] LinkEstimate link(NodeId from, NodeId to) const override;
  [[nodiscard]] AccessRates access(NodeId node) const override;

 private:
  [[nodiscard]] double error(lab::Dice dice) const;  // A factor near 1.

  const Model& model_;
  const Agenda& agenda_;
  lab::Dice dice_;
  lab::Scenario believed_;
  std::vector<Vitals> vitals_;
};

}  // namespace gridfold::sim
