// The truth of one simulated run: a scenario with all that it leaves to chance decided, in bytes and seconds.
#pragma once

#include <cstdint>
#include <vector>

#include "agent/worker/task_ledger.hpp"
#include "tools/lab/dice.hpp"
#include "tools/lab/scenario.hpp"
#include "tools/sim/rate.hpp"

namespace gridfold::sim {

[[nodiscard]] constexpr NodeId id_of(std::size_t place) { return NodeId{static_cast<std::uint32_t>(place + 1)}; }
[[nodiscard]] constexpr std::size_t place_of(NodeId node) { return raw(node) - 1; }

struct NodeModel {
  NamedNode self;
  std::uint32_t slots = 1;
  Rate speed;  // Of one slot.
  Rate uplink;
  Rate downlink;
  std::vector<TaskSize> tasks;
  double partial_bytes = 0;
  std::uint32_t first_task = 0;  // The number in its first task's name.
  QueueSettings queues;

  [[nodiscard]] double data_bytes() const;
};

struct TaskRange {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
};

struct JobModel {
  lab::JobStream sort;
  double asked_s = 0;
  std::vector<TaskRange> tasks;  // For each node, among its tasks of all jobs.
};

struct Model {
  Model(lab::Scenario plan, std::uint64_t seed);

  // Under the scenario's [transfer], the rate from one node to another for an input that leaves at `time`.
  [[nodiscard]] double private_rate(std::size_t from, std::size_t to, double time) const;

  lab::Scenario scenario;
  lab::Dice dice;
  std::vector<NodeModel> nodes;
  std::vector<JobModel> jobs;
};

}  // namespace gridfold::sim
