// Installs gridfold on a list of hosts and makes them one cluster. Each step is skipped where it has been done.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "agent/api/service.hpp"
#include "tools/field/node_list.hpp"
#include "tools/field/packages.hpp"
#include "tools/field/ssh.hpp"

namespace gridfold::field {

struct DeployRequest {
  std::vector<ListedNode> nodes;
  std::vector<PackageFile> packages;
  std::string role = "member";  // Of those for which the list states none.
  Ssh ssh;

  // Gets the recovery key of a new cluster. While it exists, no second cluster is founded.
  std::filesystem::path recovery_file;

  // Both are called from several threads.
  std::function<void(const std::string&)> on_event;
  std::function<void(const std::string&)> on_progress;
};

struct HostFailure {
  std::string host;
  Error error;  // Errc::missing_node where it could not be reached.
};

struct DeployOutcome {
  std::vector<HostFailure> failures;  // Every other host is up, in the one cluster.
  std::string operator_host;
  std::optional<FleetStatus> status;  // As seen there in the end.
};

[[nodiscard]] DeployOutcome deploy(const DeployRequest& request);

}  // namespace gridfold::field
