#include "coordinator/jobs/forecast.hpp"

#include <algorithm>
#include <cmath>

#include "coordinator/jobs/stage_board.hpp"
#include "coordinator/jobs/traffic_cap.hpp"

namespace gridfold {
namespace {

constexpr double kMaxPartialBytes = 1e12;  // A trial that forecasts more is cut to this.

double partial_bytes(const wire::TrialT& trial, double tasks) {
  const double bytes = trial.partial_bytes * std::pow(tasks, trial.partial_growth);
  return tasks > 0 && bytes > 0 ? std::min(bytes, kMaxPartialBytes) : 0;
}

// What the coordinator would let moves and reducers spend.
double spare_bytes(std::span<const wire::TrialT> trials, const ForecastOptions& options) {
  TrafficCap traffic(options.max_network.value_or(kNoTrafficCap));
  for (const wire::TrialT& trial : trials) {
    const auto output = static_cast<std::uint64_t>(partial_bytes(trial, trial.tasks));
    traffic.update(NodeId{trial.node}, {.speed = trial.speed, .output_forecast = output});
  }
  return traffic.movable_bytes();
}

// Through the board, so that nodes without tasks get the speeds that the coordinator would give them.
StageView view_of(std::span<const wire::TrialT> trials, const FleetView& fleet) {
  StageBoard board;
  for (const wire::TrialT& trial : trials) {
    board.add(NodeId{trial.node});
    board.update(
        NodeId{trial.node},
        {.slots = trial.slots, .speed = trial.speed, .queued_tasks = trial.tasks, .queued_bytes = trial.bytes});
  }
  return board.view(fleet, {});
}

// A taker's partial is taken to be like that of the node with the most tasks, and to be encoded at a like pace.
MergeView partials_of(const Forecast& forecast, std::span<const wire::TrialT> trials, const FleetView& fleet,
                      NodeId owner) {
  const wire::TrialT& largest = *std::ranges::max_element(trials, {}, &wire::TrialT::tasks);
  MergeView partials{.root = owner, .root_access = fleet.access(owner), .link = forecast.view.link};
  for (std::size_t i = 0; i < forecast.view.nodes.size(); ++i) {
    const NodeLoad& node = forecast.view.nodes[i];
    if (node.id == owner || largest.tasks == 0) continue;
    const wire::TrialT& own = *std::ranges::find(trials, raw(node.id), &wire::TrialT::node);
    const wire::TrialT& like = forecast.tasks_run[i] > own.tasks || own.tasks == 0 ? largest : own;
    const double tasks = forecast.tasks_run[i];
    partials.nodes.push_back({.id = node.id,
                              .access = fleet.access(node.id),
                              .speed = {std::max(1.0, like.encoding_speed * node.speed.value / like.speed)},
                              .bytes = partial_bytes(like, tasks),
                              .keys = tasks > 0 ? KeySample(like.key_sample) : KeySample()});
  }
  return partials;
}

}  // namespace

Forecast forecast_stage(std::span<const wire::TrialT> trials, const FleetView& fleet, const ForecastOptions& options) {
  Forecast forecast{.view = view_of(trials, fleet)};
  const double spare = spare_bytes(trials, options);
  forecast.view.movable_bytes = options.may_move ? spare : 0;
  forecast.placement = plan_flow(forecast.view);
  for (const NodeLoad& node : forecast.view.nodes) forecast.tasks_run.push_back(node.queued.tasks);
  for (const Move& move : forecast.placement.moves) {
    forecast.tasks_run[move.from] -= move.count;
    forecast.tasks_run[move.to] += move.count;
  }
  const MergeView partials = partials_of(forecast, trials, fleet, options.owner);
  forecast.merge = plan_merge(partials, MergeShape::direct);
  const double affordable = forecast.merge.network_bytes() + spare - forecast.placement.moved_bytes;
  if (MergePlan wanted = plan_merge(partials, options.merge); wanted.network_bytes() <= affordable) {
    forecast.merge = std::move(wanted);
  }

  double encoding = 0;
  for (const MergeNode& node : partials.nodes) encoding = std::max(encoding, node.bytes / node.speed.value);
  double round_trip = 0;  // The start goes out, and the last message of a partial comes back.
  for (const NodeLoad& node : forecast.view.nodes) {
    if (node.id != options.owner)
      round_trip = std::max(round_trip, to_seconds(fleet.link(options.owner, node.id).round_trip));
  }
  forecast.seconds =
      round_trip / 2 + forecast.placement.seconds + encoding + std::max(forecast.merge.seconds, round_trip / 2);
  forecast.network_bytes = forecast.placement.moved_bytes + forecast.merge.network_bytes();
  return forecast;
}

}  // namespace gridfold
