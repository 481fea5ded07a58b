#include "agent/api/health.hpp"

#include <algorithm>

namespace gridfold::api {

std::vector<NodeProblem> problems_of(const NodeStatus& node) {
  std::vector<NodeProblem> all;
  if (node.cloned) all.push_back({"links", "it runs on two machines; stop the clone, or give it a name of its own"});
  if (!node.link_fault.empty()) all.push_back({"links", node.link_fault});
  if (!node.vitals) return all;
  const Vitals& vitals = *node.vitals;
  if (vitals.allowance && vitals.allowance->exhausted) all.push_back({"links", describe(*vitals.allowance)});
  for (const std::string& fault : vitals.disk.faults) all.push_back({"disk", fault});
  for (const SourceState& source : vitals.sources) {
    if (node.up && !source.fault.empty())
      all.push_back({"sources", fmt::format("source {}: {}", source.name, source.fault)});
  }
  for (const auto& [job, state] : vitals.standing) {
    if (node.up && state.find(" failed: ") != std::string::npos)
      all.push_back({"standing", fmt::format("standing job {}: {}", job, state)});
  }
  for (const std::string& table : vitals.missed_deletions) {
    all.push_back(
        {"deletions", fmt::format("it missed a DELETE or DROP TABLE of {}, and may still have the rows; delete them "
                                  "with node = '{}' in the WHERE",
                                  table, node.name)});
  }
  return all;
}

Health health_of(const FleetStatus& status) {
  Health health{.node = status.self, .coordinator = status.coordinator};
  const bool in_cluster = std::ranges::any_of(status.nodes, [](const NodeStatus& node) { return !node.role.empty(); });
  if (in_cluster && !status.coordinator) health.problems.push_back(status.self + " has no coordinator");
  for (const NodeStatus& node : status.nodes) {
    if (node.role == "client") continue;  // A laptop may be shut.
    ++health.nodes;
    health.nodes_up += node.up ? 1 : 0;
    if (!node.up) health.problems.push_back(node.name + " is down");
    for (const NodeProblem& problem : problems_of(node)) health.problems.push_back(node.name + ": " + problem.text);
  }
  health.problems.resize(std::min(health.problems.size(), kMaxHealthProblems));
  return health;
}

}  // namespace gridfold::api
