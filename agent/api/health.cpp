#include "agent/api/health.hpp"

#include <algorithm>

namespace gridfold::api {
namespace {

void add_problems(std::vector<std::string>& problems, const NodeStatus& node) {
  if (node.cloned) problems.push_back(node.name + " runs on two machines");
  if (!node.up) problems.push_back(node.name + " is down");
  if (!node.up || !node.vitals) return;
  const Vitals& vitals = *node.vitals;
  if (vitals.allowance && vitals.allowance->exhausted) problems.push_back(node.name + " is at its cap on traffic");
  for (const std::string& fault : vitals.disk.faults) problems.push_back(fmt::format("{}: {}", node.name, fault));
  for (const SourceState& source : vitals.sources) {
    if (!source.fault.empty())
      problems.push_back(fmt::format("{}, source {}: {}", node.name, source.name, source.fault));
  }
}

}  // namespace

Health health_of(const FleetStatus& status) {
  Health health{.node = status.self, .coordinator = status.coordinator};
  const bool in_cluster = std::ranges::any_of(status.nodes, [](const NodeStatus& node) { return !node.role.empty(); });
  if (in_cluster && !status.coordinator) health.problems.push_back(status.self + " has no coordinator");
  for (const NodeStatus& node : status.nodes) {
    if (node.role == "client") continue;  // A laptop may be shut.
    ++health.nodes;
    health.nodes_up += node.up ? 1 : 0;
    add_problems(health.problems, node);
  }
  health.problems.resize(std::min(health.problems.size(), kMaxHealthProblems));
  return health;
}

}  // namespace gridfold::api
