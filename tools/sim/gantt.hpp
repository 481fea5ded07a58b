// A Gantt chart: a row a node, with what it ran, sent and received.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/sim/simulation.hpp"

namespace gridfold::sim {

struct GanttPanel {
  std::string title;
  std::vector<NodeModel> nodes;
  Outcome outcome;
};

// An SVG picture of the panels, one under another on the same time scale.
[[nodiscard]] std::string draw_gantt(std::span<const GanttPanel> panels);

}  // namespace gridfold::sim
