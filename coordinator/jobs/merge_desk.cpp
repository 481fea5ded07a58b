#include "coordinator/jobs/merge_desk.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace gridfold {
namespace {

constexpr Duration kRestPerNode = std::chrono::microseconds(20);  // Reports that come close together share one look.

}  // namespace

std::uint64_t MergeDesk::direct_bytes_for(NodeId node, std::size_t workers, const FleetView& fleet) const {
  if (wanted_ == MergeShape::direct || node == owner_) return std::numeric_limits<std::uint64_t>::max();
  return wanted_ == MergeShape::automatic ? direct_bytes(fleet.link(node, owner_), workers - 1) : 0;
}

std::vector<NodeId> MergeDesk::remove(NodeId node) {
  const auto removed = nodes_.extract(node);
  if (removed && dispatch_at_ != kNever) dispatch_at_ = rest_until_;
  std::vector<NodeId> cut_off;
  if (!removed || !removed.mapped().in_merge) return cut_off;
  for (auto& [other, state] : nodes_) {
    if (std::exchange(state.in_merge, false)) cut_off.push_back(other);
  }
  return cut_off;
}

void MergeDesk::add(NodeId node) {
  if (node != owner_) nodes_[node];
}

void MergeDesk::update(NodeId node, const wire::ReportT& report, Instant now) {
  const auto found = nodes_.find(node);
  if (found == nodes_.end()) return;
  Node& state = found->second;
  state.reported = true;
  state.working = report.output_to_come;
  if (report.held.empty() || report.held[0].number <= state.last_routed) {
    state.held.reset();
  } else if (!state.held || state.held->number != report.held[0].number) {
    state.held = report.held[0];
    state.held->bytes = std::max<std::uint64_t>(state.held->bytes, 1);
    state.held_since = now;
  }
  if (state.held || (!state.working && dispatch_at_ != kNever)) dispatch_at_ = std::max(now, rest_until_);
}

// The nodes that hold a partial have timed its encoding. The others' speeds follow from their calibration.
MergeView MergeDesk::view(const FleetView& fleet) const {
  const auto calibrated = [&](NodeId node) {
    const Vitals* vitals = fleet.vitals(node);
    return vitals != nullptr && vitals->calibrated.value > 0 ? vitals->calibrated.value / std::max(vitals->slots, 1U)
                                                             : 1e6;
  };
  double bytes = 0;
  double calibrated_bytes = 0;
  for (const auto& [node, state] : nodes_) {
    if (!state.held) continue;
    bytes += static_cast<double>(state.held->bytes);
    calibrated_bytes += calibrated(node) * std::max<std::uint32_t>(state.held->encoding_us, 1) / 1e6;
  }
  MergeView view{.root = owner_, .root_access = fleet.access(owner_), .link = [&fleet](NodeId from, NodeId to) {
                   return fleet.link(from, to);
                 }};
  for (const auto& [node, state] : nodes_) {
    if (!state.reported || (state.working && !state.held)) continue;
    view.nodes.push_back(
        {.id = node, .access = fleet.access(node), .speed = {calibrated(node) * bytes / calibrated_bytes}});
    if (!state.held) continue;
    view.nodes.back().bytes = static_cast<double>(state.held->bytes);
    view.nodes.back().keys = KeySample(state.held->key_sample);
  }
  return view;
}

// Waiting for more partials can pay only if they shrink when merged, which takes two to tell. It is never carried on
// for longer than sending those at hand straight to the owner would take.
std::map<NodeId, wire::RouteT> MergeDesk::dispatch(const FleetView& fleet, TrafficCap& traffic, Instant now) {
  dispatch_at_ = kNever;
  Instant first_held = kNever;
  std::size_t held = 0;
  bool more_to_come = false;
  for (const auto& [node, state] : nodes_) {
    more_to_come = more_to_come || (state.working && !state.held);
    if (!state.held) continue;
    ++held;
    first_held = std::min(first_held, state.held_since);
  }
  if (held == 0) return {};
  rest_until_ = now + kRestPerNode * std::ssize(nodes_);

  const MergeView partials = view(fleet);
  if (more_to_come && (wanted_ != MergeShape::automatic || held == 1 || shrink_when_merged(partials))) {
    double patience = to_seconds(patience_);
    if (wanted_ == MergeShape::automatic)
      patience = std::min(patience, plan_merge(partials, MergeShape::direct).seconds);
    const Instant deadline = first_held + from_seconds(patience);
    if (now < deadline) {
      dispatch_at_ = deadline;
      return {};
    }
  }
  const MergePlan plan = plan_merge(partials, wanted_);
  double extra_bytes = plan.network_bytes();
  for (const MergeNode& node : partials.nodes) extra_bytes -= node.bytes;
  if (extra_bytes > traffic.movable_bytes()) return routes_for(plan_merge(partials, MergeShape::direct));
  traffic.spend(std::max(extra_bytes, 0.0));
  return routes_for(plan);
}

std::map<NodeId, wire::RouteT> MergeDesk::routes_for(const MergePlan& plan) {
  std::map<NodeId, wire::RouteT> routes;
  for (const std::vector<Hop>& level : plan.levels) {
    for (const Hop& hop : level) {
      if (&level == plan.levels.data()) {
        routes[hop.from].targets.emplace_back(raw(hop.to), hop.parts);
      } else {
        routes[hop.from].parent = raw(hop.to);
      }
      if (hop.to != owner_) ++routes[hop.to].partials_expected;
    }
  }
  const std::uint64_t wave = raw(term_) << 32 | ++waves_;
  for (auto& [node, route] : routes) {
    route.wave = wave;
    route.shape = raw(plan.shape);
    Node& state = nodes_.at(node);
    state.in_merge = state.in_merge || plan.shape != MergeShape::direct;
    if (state.held) {
      route.partial = state.last_routed = state.held->number;
      state.held.reset();
    }
  }
  return routes;
}

}  // namespace gridfold
