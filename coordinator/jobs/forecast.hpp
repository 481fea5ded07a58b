// What a stage would do and cost, from trials of its tasks, by the planners that would run it.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "coordinator/fleet/fleet_view.hpp"
#include "coordinator/merging/merge_plan.hpp"
#include "coordinator/placement/flow_plan.hpp"
#include "schema/trial_generated.h"

namespace gridfold {

struct ForecastOptions {
  NodeId owner{};
  bool may_move = true;  // As `flow` would; otherwise as `local` would.
  MergeShape merge = MergeShape::automatic;
  std::optional<std::uint64_t> max_network;
};

// Moves and `tasks_run` index the nodes of `view`.
struct Forecast {
  StageView view;
  FlowPlan placement;
  std::vector<std::uint32_t> tasks_run;
  MergePlan merge;
  double seconds = 0;
  double network_bytes = 0;
};

// There is at least one trial. The forecast refers to `fleet`.
[[nodiscard]] Forecast forecast_stage(std::span<const wire::TrialT> trials, const FleetView& fleet,
                                      const ForecastOptions& options);

}  // namespace gridfold
