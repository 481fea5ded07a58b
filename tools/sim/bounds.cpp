#include "tools/sim/bounds.hpp"

#include <algorithm>

#include "coordinator/placement/bound.hpp"

namespace gridfold::sim {
namespace {

constexpr int kHalvings = 40;
constexpr double kShortest = 1e-9;

// The input that is still to be worked through.
struct Backlog {
  explicit Backlog(std::size_t nodes) : alone(nodes), copies(nodes) {}

  std::vector<double> alone;   // What each node has, and no other.
  double copied = 0;           // What several have. The bound lets it go anywhere, through no uplink.
  std::vector<double> copies;  // What each node has of that, and so needs no downlink for.
};

// The first end at which the fleet, with its mean rates from `start` to that end, could be done.
Bound bound_from(double start, std::span<const NodeModel> nodes, const Backlog& backlog) {
  std::vector<NodeCapacity> fleet(nodes.size());
  if (backlog.copied > 0) fleet.push_back({backlog.copied, kShortest, kForever, 0});
  const auto suffices = [&](double span) {
    const auto mean = [&](const Rate& rate) { return rate.bytes_between(start, start + span) / span; };
    for (std::size_t place = 0; place < nodes.size(); ++place) {
      const NodeModel& node = nodes[place];
      fleet[place] = {backlog.alone[place], mean(node.speed) * node.slots, mean(node.uplink),
                      mean(node.downlink) + backlog.copies[place] / span};
    }
    return bound_seconds(fleet) <= span;
  };
  if (std::ranges::max(backlog.alone) + backlog.copied == 0) return {start};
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

// What is left of one task after its best attempt, and how much of that has been sent elsewhere.
struct Rest {
  double bytes = 0;
  double copied = 0;
};

}  // namespace

Bound bound_of(std::span<const NodeModel> nodes) {
  Backlog backlog(nodes.size());
  std::ranges::transform(nodes, backlog.alone.begin(), &NodeModel::data_bytes);
  return bound_from(0, nodes, backlog);
}

double bound_from_state(std::span<const NodeModel> nodes, double now, const Timeline& timeline,
                        std::span<const double> sent) {
  std::vector<std::vector<Rest>> rests(nodes.size());
  for (std::size_t holder = 0; holder < nodes.size(); ++holder) {
    for (const TaskSize& task : nodes[holder].tasks) rests[holder].push_back({static_cast<double>(task.bytes)});
  }
  for (const Run& run : timeline.runs) {
    const auto size = static_cast<double>(nodes[run.name.holder].tasks[run.name.task].bytes);
    const double done = nodes[run.node].speed.bytes_between(run.start, std::min(now, run.end));
    double& left = rests[run.name.holder][run.name.task].bytes;
    left = std::clamp(size - done, 0.0, left);
  }
  Backlog backlog(nodes.size());
  for (std::size_t entry = 0; entry < sent.size(); ++entry) {
    const Transfer& transfer = timeline.transfers[entry];
    Rest& rest = rests[transfer.name.holder][transfer.name.task];
    rest.copied = std::min(rest.bytes, rest.copied + sent[entry]);
    backlog.copies[transfer.node] += std::min(rest.bytes, sent[entry]);
  }
  for (std::size_t holder = 0; holder < nodes.size(); ++holder) {
    for (const Rest& rest : rests[holder]) {
      backlog.alone[holder] += rest.bytes - rest.copied;
      backlog.copies[holder] += rest.copied;
      backlog.copied += rest.copied;
    }
  }
  return bound_from(now, nodes, backlog).seconds;
}

}  // namespace gridfold::sim
