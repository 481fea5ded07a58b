#include "tools/sim/estimates.hpp"

namespace gridfold::sim {

Estimates::Estimates(const Model& model, const Agenda& agenda)
    : model_(model), agenda_(agenda), dice_(model.dice["estimates"]), believed_(model.scenario) {
  const auto distort = [this](std::optional<double>& mb_s, lab::Dice dice) {
    if (mb_s) *mb_s *= error(dice);
  };
  for (lab::ScenarioNode& node : believed_.nodes) {
    const lab::Dice dice = dice_[vitals_.size()];
    distort(node.up_mb_s, dice["up"]);
    distort(node.down_mb_s, dice["down"]);
    const double speed = node.work.speed_mb_s * kMegabyte * node.threads * error(dice["speed"]);
    vitals_.push_back({.site = node.site, .slots = node.threads, .calibrated = {speed}});
  }
  for (lab::ScenarioLink& link : believed_.links) distort(link.mb_s, dice_[link.first][link.second]);
}

LinkEstimate Estimates::link(NodeId from, NodeId to) const {
  if (from == to) return {Duration{}, lab::kUnlimited};
  LinkEstimate path = believed_.path(place_of(from), place_of(to));
  if (believed_.transfer) {
    const double rate = model_.private_rate(place_of(from), place_of(to), agenda_.seconds());
    path.rate = {rate * error(dice_[place_of(from)][place_of(to)])};
  }
  return path;
}

AccessRates Estimates::access(NodeId node) const {
  const lab::ScenarioNode& believed = believed_.nodes[place_of(node)];
  return {lab::rate_of(believed.up_mb_s), lab::rate_of(believed.down_mb_s)};
}

double Estimates::error(lab::Dice dice) const {
  return dice.between(1 - believed_.estimate_error, 1 + believed_.estimate_error);
}

}  // namespace gridfold::sim
