// Whether a fleet needs attention, from its status alone.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/api/service.hpp"

namespace gridfold::api {

inline constexpr std::size_t kMaxHealthProblems = 100;  // A monitor shows few; the status has all of them.

struct NodeProblem {
  std::string_view check;  // As the doctor groups them.
  std::string text;        // Follows the node's name and a colon.
};

// What someone must act on, besides a node's being down. The health, the metrics, the dashboard and the doctor show it.
[[nodiscard]] std::vector<NodeProblem> problems_of(const NodeStatus& node);

struct Health {
  std::string node;
  std::optional<std::string> coordinator;
  std::size_t nodes = 0;  // That store readings.
  std::size_t nodes_up = 0;
  std::vector<std::string> problems;  // A sentence each. None means healthy.
};

[[nodiscard]] Health health_of(const FleetStatus& status);

}  // namespace gridfold::api
