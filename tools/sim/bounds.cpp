#include "tools/sim/bounds.hpp"

#include <algorithm>
#include <map>

#include "coordinator/placement/bound.hpp"

namespace gridfold::sim {
namespace {

constexpr int kHalvings = 40;
constexpr double kShortest = 1e-9;

// The first end at which the fleet, with its mean rates from `start` to that end, could be done with `data`.
Bound bound_from(double start, std::span<const NodeModel> nodes, std::span<const double> data) {
  std::vector<NodeCapacity> fleet(nodes.size());
  const auto suffices = [&](double span) {
    const auto mean = [&](const Rate& rate) { return rate.bytes_between(start, start + span) / span; };
    for (std::size_t place = 0; place < nodes.size(); ++place) {
      const NodeModel& node = nodes[place];
      fleet[place] = {data[place], mean(node.speed) * node.slots, mean(node.uplink), mean(node.downlink)};
    }
    return bound_seconds(fleet) <= span;
  };
  if (std::ranges::max(data) == 0) return {start};
  double enough = std::max(kShortest, start * kShortest);
  while (enough <= lab::kMaxSeconds && !suffices(enough)) enough *= 2;
  if (enough > lab::kMaxSeconds && !suffices(enough)) return {kForever};
  double too_short = enough / 2;
  for (int halving = 0; halving < kHalvings; ++halving) {
    const double middle = (too_short + enough) / 2;
    (suffices(middle) ? enough : too_short) = middle;
  }
  return {start + enough, excess_bytes(fleet, enough)};
}

// What is left of a task, and where.
struct Rest {
  double bytes = 0;
  std::size_t node = 0;
};

std::vector<double> data_left(std::span<const NodeModel> nodes, const Timeline& timeline, double time) {
  std::vector<std::vector<Rest>> rests(nodes.size());
  for (std::size_t holder = 0; holder < nodes.size(); ++holder) {
    for (const TaskSize& task : nodes[holder].tasks) rests[holder].push_back({static_cast<double>(task.bytes), holder});
  }
  // An input that has arrived is on two nodes, and counts for the faster.
  for (const Transfer& transfer : timeline.transfers) {
    Rest& rest = rests[transfer.name.holder][transfer.name.task];
    const bool arrived = transfer.end <= time && transfer.bytes >= rest.bytes;
    if (arrived && nodes[transfer.node].speed.at(time) > nodes[rest.node].speed.at(time)) rest.node = transfer.node;
  }
  for (const Run& run : timeline.runs) {
    const auto size = static_cast<double>(nodes[run.name.holder].tasks[run.name.task].bytes);
    const double left = size - nodes[run.node].speed.bytes_between(run.start, std::min(time, run.end));
    Rest& rest = rests[run.name.holder][run.name.task];
    if (left < rest.bytes && (run.counted || run.end > time)) rest = {run.end > time ? left : 0, run.node};
  }
  std::vector<double> data(nodes.size());
  for (const std::vector<Rest>& held : rests) {
    for (const Rest& rest : held) data[rest.node] += rest.bytes;
  }
  return data;
}

}  // namespace

Bound bound_of(std::span<const NodeModel> nodes) {
  std::vector<double> data(nodes.size());
  std::ranges::transform(nodes, data.begin(), &NodeModel::data_bytes);
  return bound_from(0, nodes, data);
}

std::optional<double> recomputed_bound(std::span<const NodeModel> nodes, const Timeline& timeline) {
  double last_end = 0;
  for (const Run& run : timeline.runs) last_end = std::max(last_end, run.counted ? run.end : 0);
  std::optional<double> moment;
  for (const NodeModel& node : nodes) {
    if (node.speed.slow_at == kForever) continue;
    moment = std::max(moment.value_or(0), node.speed.slow_at < last_end ? node.speed.slow_at : 0);
  }
  if (!moment) return std::nullopt;
  return bound_from(*moment, nodes, data_left(nodes, timeline, *moment)).seconds;
}

}  // namespace gridfold::sim
