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

namespace gridfold::field {

struct DeployRequest {
  std::vector<ListedNode> nodes;
  std::vector<PackageFile> packages;
  std::string role = "member";  // Of those for which the list states none.
  bool founds_unseen = false;   // A cluster may be founded although a host that did not answer could be in one.

  // Gets the recovery key of a new cluster. While it exists, hosts join that cluster and no other.
  std::filesystem::path recovery_file;

  // These are called from several threads. `call` runs lines after host.sh there, as `Ssh::run_as_root` does a script.
  std::function<Result<std::string>(const std::string& host, std::string_view lines, std::string_view input)> call;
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
