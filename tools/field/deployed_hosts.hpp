// The hosts of one deployment: what is known of each, and running a step on many at once.
#pragma once

#include <span>

#include "tools/field/deployment.hpp"

namespace gridfold::field {

inline constexpr Duration kStatusGap = std::chrono::seconds(1);

struct DeployedHost {
  const ListedNode* listed = nullptr;
  std::optional<Error> failure;
  std::optional<HostSurvey> survey;  // Where it has answered.

  // As its agent says; empty until it is in a cluster.
  std::string cluster;
  std::string name;
  std::string role;

  [[nodiscard]] bool is_new() const { return !failure && name.empty(); }
};

[[nodiscard]] const NodeStatus* node_named(const FleetStatus& status, const std::string& name);

class DeployedHosts {
 public:
  explicit DeployedHosts(const DeployRequest& request);

  [[nodiscard]] const DeployRequest& request() const { return request_; }
  [[nodiscard]] const std::vector<DeployedHost*>& all() const { return all_; }

  void say(const DeployedHost& host, std::string_view event) const;
  void note(DeployedHost& host, const Result<>& outcome) const;  // An error becomes its failure.

  // Passes over those that have failed.
  void on_each(std::span<DeployedHost* const> hosts, std::string_view doing,
               const std::function<Result<>(DeployedHost&)>& step) const;

  [[nodiscard]] Result<std::string> call(const DeployedHost& host, std::string_view lines,
                                         std::string_view input = {}) const;
  [[nodiscard]] Result<HostSurvey> survey(const DeployedHost& host) const;
  [[nodiscard]] Result<FleetStatus> status_at(const DeployedHost& host) const;  // Starts its agent where none runs.

  // Starts the agent of a host that is in a cluster, learns who it is there, and tells the user of the `event`.
  [[nodiscard]] Result<> start(DeployedHost& host, std::string_view event) const;

 private:
  const DeployRequest& request_;
  std::vector<DeployedHost> hosts_;
  std::vector<DeployedHost*> all_;
};

}  // namespace gridfold::field
