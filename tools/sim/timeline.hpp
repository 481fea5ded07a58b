// What each node ran and sent in one simulated job. Times are in seconds, and nodes are places in the scenario.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tools/sim/rate.hpp"

namespace gridfold::sim {

struct TaskName {
  std::uint32_t holder = 0;
  std::uint32_t task = 0;
  auto operator<=>(const TaskName&) const = default;
};

struct Span {
  TaskName name;
  std::size_t node = 0;  // That ran the task, or took its input.
  double start = 0;
  double end = kForever;  // Until it has ended.
};

struct Run : Span {
  bool counted = false;
};

struct Transfer : Span {
  double bytes = 0;  // That left the holder.
};

struct Timeline {
  std::vector<Run> runs;  // Each in order of start.
  std::vector<Transfer> transfers;

  // For each run, whether another attempt at its task had begun before it. An attempt begins when its input leaves.
  [[nodiscard]] std::vector<bool> backups() const;
};

}  // namespace gridfold::sim
