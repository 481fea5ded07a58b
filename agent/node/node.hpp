// One node, whole: its store, its threads and, as an agent, its part in the cluster.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "agent/api/service.hpp"
#include "schema/result.hpp"

namespace gridfold {

struct NodeOptions {
  std::filesystem::path folder;  // It exists.

  // An agent takes part in the folder's cluster, if it has one. Otherwise the node opens no socket and is its own
  // fleet.
  bool agent = false;

  // It will not import, and no process writes the folder meanwhile. The store is then read with no write at all.
  bool read_only = false;

  // Called at most once, from the node's own thread, when an agent cannot go on.
  std::function<void(Error)> on_fatal;
};

// The node runs on threads of its own until it is destroyed, which no call may outlast.
[[nodiscard]] Result<std::unique_ptr<Service>> open_node(const NodeOptions& options);

}  // namespace gridfold
