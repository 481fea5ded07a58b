#include "tools/field/deployed_hosts.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

#include "agent/api/messages.hpp"
#include "schema/text.hpp"

namespace gridfold::field {
namespace {

// Each asks the operator's sshd, which by default turns away an eleventh login.
constexpr std::size_t kHostsAtOnce = 8;

}  // namespace

const NodeStatus* node_named(const FleetStatus& status, const std::string& name) {
  const auto node = std::ranges::find(status.nodes, name, &NodeStatus::name);
  return node == status.nodes.end() ? nullptr : &*node;
}

DeployedHosts::DeployedHosts(const DeployRequest& request) : request_(request) {
  for (const ListedNode& node : request.nodes) hosts_.push_back({&node});
  for (DeployedHost& host : hosts_) all_.push_back(&host);
}

void DeployedHosts::say(const DeployedHost& host, std::string_view event) const {
  request_.on_event(fmt::format("{}: {}", host.listed->host, event));
}

void DeployedHosts::note(DeployedHost& host, const Result<>& outcome) const {
  if (outcome) return;
  host.failure = outcome.error();
  say(host, outcome.error().message);
}

void DeployedHosts::on_each(std::span<DeployedHost* const> hosts, std::string_view doing,
                            const std::function<Result<>(DeployedHost&)>& step) const {
  std::atomic<std::size_t> taken = 0;
  std::atomic<std::size_t> done = 0;
  const auto show = [&](std::size_t count) {
    request_.on_progress(fmt::format("{}: {} of {} done", doing, count, counted(hosts.size(), "host")));
  };
  show(0);
  std::vector<std::jthread> threads(std::min(kHostsAtOnce, hosts.size()));
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (std::size_t next = taken++; next < hosts.size(); next = taken++) {
        if (DeployedHost& host = *hosts[next]; !host.failure) note(host, step(host));
        show(++done);
      }
    });
  }
}

Result<std::string> DeployedHosts::call(const DeployedHost& host, std::string_view lines,
                                        std::string_view input) const {
  return request_.call(host.listed->host, lines, input);
}

Result<HostSurvey> DeployedHosts::survey(const DeployedHost& host) const {
  return call(host, "survey").map(parse_survey);
}

Result<FleetStatus> DeployedHosts::status_at(const DeployedHost& host) const {
  return call(host, "start_agent && gridfold status --format json").and_then(api::parse_json<FleetStatus>);
}

Result<> DeployedHosts::start(DeployedHost& host, std::string_view event) const {
  GRIDFOLD_ASSIGN(const FleetStatus status, status_at(host));
  const NodeStatus* self = node_named(status, status.self);
  if (self == nullptr) return fail(Errc::conflict, "its cluster has removed it");
  host.cluster = status.cluster;
  host.name = self->name;
  host.role = self->role;
  say(host, fmt::format("{}, as the {} {}", event, host.role, host.name));
  return {};
}

}  // namespace gridfold::field
