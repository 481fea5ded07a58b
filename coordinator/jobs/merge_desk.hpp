// The coordinator's part in one stage's merge. Workers whose partials are large wait for a route; those that wait
// together form a wave, which gets one merge plan.
#pragma once

#include <map>
#include <vector>

#include "coordinator/fleet/fleet_view.hpp"
#include "coordinator/jobs/traffic_cap.hpp"
#include "coordinator/merging/merge_plan.hpp"
#include "schema/job_message.hpp"

namespace gridfold {

class MergeDesk {
 public:
  MergeDesk() = default;

  // No partial is kept waiting for longer than `patience`.
  MergeDesk(NodeId owner, MergeShape wanted, Term term, Duration patience)
      : owner_(owner), wanted_(wanted), term_(term), patience_(patience) {}

  // For a worker's Start: the largest partial that it sends straight to the owner without asking.
  [[nodiscard]] std::uint64_t direct_bytes_for(NodeId node, std::size_t workers, const FleetView& fleet) const;

  // A node that has not reported counts as still working.
  void add(NodeId node);

  // Where the node had a part in a merge through reducers, gives the others that had: their output may be lost.
  [[nodiscard]] std::vector<NodeId> remove(NodeId node);

  void update(NodeId node, const wire::ReportT& report, Instant now);

  // The routes of a wave, if one should leave now. It goes by reducers only if `traffic` can pay for them.
  [[nodiscard]] std::map<NodeId, wire::RouteT> dispatch(const FleetView& fleet, TrafficCap& traffic, Instant now);
  [[nodiscard]] Instant next_dispatch() const { return dispatch_at_; }

 private:
  struct Node {
    bool reported = false;
    bool working = true;
    bool in_merge = false;
    std::optional<wire::HeldPartialT> held;
    Instant held_since{};
    std::uint32_t last_routed = 0;
  };

  [[nodiscard]] MergeView view(const FleetView& fleet) const;
  [[nodiscard]] std::map<NodeId, wire::RouteT> routes_for(const MergePlan& plan);

  NodeId owner_{};
  MergeShape wanted_ = MergeShape::direct;
  Term term_{};
  Duration patience_{};
  std::map<NodeId, Node> nodes_;
  std::uint32_t waves_ = 0;
  Instant rest_until_{};
  Instant dispatch_at_ = kNever;
};

}  // namespace gridfold
