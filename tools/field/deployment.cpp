#include "tools/field/deployment.hpp"

#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "agent/api/messages.hpp"
#include "agent/node/files.hpp"
#include "schema/text.hpp"
#include "tools/field/host_script.hpp"

namespace gridfold::field {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kHostsAtOnce =
    8;  // Each asks the operator's sshd, which by default turns away an eleventh login.
constexpr Duration kStatusGap = 1s;
constexpr Duration kLinksSettle = 5s;  // In a large or metered fleet, not every link is ever measured.
constexpr Duration kLinksPatience = 90s;
constexpr std::string_view kStatusCall = "gridfold status --format json";

struct DeployedHost {
  const ListedNode* listed = nullptr;
  std::optional<Error> failure;
  std::string name;  // With `role`, as the cluster has them; empty until it is in one.
  std::string role;

  [[nodiscard]] bool is_new() const { return !failure && name.empty(); }
};

const NodeStatus* node_named(const FleetStatus& status, const std::string& name) {
  const auto node = std::ranges::find(status.nodes, name, &NodeStatus::name);
  return node == status.nodes.end() ? nullptr : &*node;
}

class Deployment {
 public:
  explicit Deployment(const DeployRequest& request) : request_(request) {
    for (const ListedNode& node : request.nodes) hosts_.push_back({&node});
  }

  DeployOutcome run() {
    on_each("installing", [this](DeployedHost& host) { return prepare(host); });
    const Result<const DeployedHost*> inviter = find_operator();
    on_each("joining", [&](DeployedHost& host) -> Result<> {
      if (!host.is_new()) return {};
      return inviter.and_then([&](const DeployedHost* chosen) { return join(host, *chosen); });
    });

    DeployOutcome outcome;
    auto witness = std::ranges::find_if(hosts_, [](const DeployedHost& host) { return !host.failure; });
    if (const DeployedHost* asked = inviter.value_or(witness == hosts_.end() ? nullptr : &*witness)) {
      if (inviter) outcome.operator_host = asked->listed->host;
      const Result<FleetStatus> status = await_links(*asked);
      if (status) outcome.status = *status;
      for (DeployedHost& host : hosts_) {
        if (!host.failure) note(host, status.and_then([&](const FleetStatus& seen) { return check_up(host, seen); }));
      }
    }
    for (const DeployedHost& host : hosts_) {
      if (host.failure) outcome.failures.push_back({host.listed->host, *host.failure});
    }
    return outcome;
  }

 private:
  void say(const DeployedHost& host, std::string_view event) const {
    request_.on_event(fmt::format("{}: {}", host.listed->host, event));
  }

  void note(DeployedHost& host, const Result<>& outcome) const {
    if (outcome) return;
    host.failure = outcome.error();
    say(host, outcome.error().message);
  }

  void on_each(std::string_view doing, const std::function<Result<>(DeployedHost&)>& step) {
    std::atomic<std::size_t> taken = 0;
    std::atomic<std::size_t> done = 0;
    const auto show = [&](std::size_t count) {
      request_.on_progress(fmt::format("{}: {} of {} done", doing, count, counted(hosts_.size(), "host")));
    };
    show(0);
    std::vector<std::jthread> threads(std::min(kHostsAtOnce, hosts_.size()));
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (std::size_t next = taken++; next < hosts_.size(); next = taken++) {
          note(hosts_[next], step(hosts_[next]));
          show(++done);
        }
      });
    }
  }

  [[nodiscard]] Result<std::string> call(const DeployedHost& host, std::string_view lines,
                                         std::string_view input = {}) const {
    return request_.ssh.run_as_root(host.listed->host, host_script(lines), input);
  }

  Result<> prepare(DeployedHost& host) const {
    GRIDFOLD_ASSIGN(const HostSurvey survey, call(host, "survey").map(parse_survey));
    GRIDFOLD_ASSIGN(const std::vector<PackageFile> packages, packages_for(survey, request_.packages));
    if (packages.empty()) say(host, fmt::format("keeps version {}, as no package here is as new", survey.version));
    for (const PackageFile& package : packages) {
      const Result<> installed = install(host, survey, package);
      if (installed) break;
      if (&package == &packages.back() || installed.error().code == Errc::missing_node) return installed;
      say(host, installed.error().message + "; trying the tarball");
    }
    if (!survey.systemd) say(host, "has no systemd, so have its own init run `gridfold agent` at boot");
    return survey.enrolled ? start(host, "is in a cluster already") : Result<>();
  }

  // By digest, since a trial's builds share one version.
  [[nodiscard]] Result<> install(const DeployedHost& host, const HostSurvey& survey, const PackageFile& package) const {
    GRIDFOLD_ASSIGN(const std::string contents, read_small_file(package.path));
    const std::string digest = fmt::format("{:016x}", XXH3_64bits(contents.data(), contents.size()));
    if (digest == survey.digest && package.version == survey.version) return {};
    const std::string name = package.path.filename();
    const Result<std::string> installed = call(
        host, fmt::format("install_{} {} {}", package.is_deb ? "deb" : "tarball", contents.size(), digest), contents);
    if (!installed) return fail(installed.error().code, "cannot install {}: {}", name, installed.error().message);
    say(host, "installed " + name);
    return {};
  }

  Result<> start(DeployedHost& host, std::string_view event) const {
    GRIDFOLD_ASSIGN(const std::string json, call(host, fmt::format("start_agent && {}", kStatusCall)));
    GRIDFOLD_ASSIGN(const FleetStatus status, api::parse_json<FleetStatus>(json));
    const NodeStatus* self = node_named(status, status.self);
    if (self == nullptr) return fail(Errc::conflict, "its cluster has removed it");
    host.name = self->name;
    host.role = self->role;
    say(host, fmt::format("{}, as the {} {}", event, host.role, host.name));
    return {};
  }

  [[nodiscard]] Result<std::string> enrol(const DeployedHost& host, std::string_view command,
                                          std::string_view token) const {
    return call(host, fmt::format("settings={}\ntoken={}\npatiently enrol {} {}", shell_word(host.listed->settings),
                                  shell_word(token), command, shell_words(host.listed->options)));
  }

  Result<const DeployedHost*> find_operator() {
    if (const auto found = std::ranges::find(hosts_, "operator", &DeployedHost::role); found != hosts_.end())
      return &*found;
    std::error_code ignored;
    if (std::ranges::any_of(hosts_, [](const DeployedHost& host) { return !host.name.empty(); })) {
      return fail(Errc::missing_node, "cannot join, as none of the hosts that answer is an operator; list one that is");
    }
    if (std::filesystem::exists(request_.recovery_file, ignored)) {
      return fail(Errc::missing_node, "cannot join, as no host of the cluster answers; to found another, move {} away",
                  request_.recovery_file.string());
    }
    // A list that names operators keeps that power from all others.
    const bool names_operators = std::ranges::count(request_.nodes, "operator", &ListedNode::role) > 0;
    for (DeployedHost& host : hosts_) {
      if (!host.is_new() || host.listed->dial_out_only || host.listed->role != (names_operators ? "operator" : ""))
        continue;
      note(host, found(host));
      if (!host.failure) return &host;
      break;  // It may have founded one all the same.
    }
    return fail(Errc::missing_node,
                "cannot join, as no cluster was founded; that takes an operator that others can dial");
  }

  Result<> found(DeployedHost& host) const {
    const std::filesystem::path folder = request_.recovery_file.parent_path() / ".";
    if (::access(folder.c_str(), W_OK) != 0) return fail_errno("cannot write " + request_.recovery_file.string());
    GRIDFOLD_ASSIGN(const std::string key, enrol(host, "init", ""));
    GRIDFOLD_TRY(replace_file(request_.recovery_file, key, kOwnerOnly));
    request_.on_event(fmt::format("the recovery key is in {}: keep a copy offline", request_.recovery_file.string()));
    return start(host, "has founded the cluster");
  }

  Result<> join(DeployedHost& host, const DeployedHost& inviter) const {
    const std::string& role = host.listed->role.empty() ? request_.role : host.listed->role;
    const Result<std::string> token =
        call(inviter, "patiently gridfold invite --valid-for 10min --role " + shell_word(role));
    if (!token)
      return fail(token.error().code, "{} gave no invitation: {}", inviter.listed->host, token.error().message);
    GRIDFOLD_TRY(enrol(host, "join -", *token));
    return start(host, "has joined");
  }

  [[nodiscard]] static Result<> check_up(const DeployedHost& host, const FleetStatus& status) {
    const NodeStatus* node = node_named(status, host.name);
    if (node == nullptr) return fail(Errc::conflict, "is not in the cluster of {}, and was left as it is", status.self);
    if (node->up) return {};
    return fail(Errc::missing_node, "runs, but {} does not hear it; look for a firewall between them", status.self);
  }

  // Until the hosts are up, and measuring their links has ended.
  [[nodiscard]] Result<FleetStatus> await_links(const DeployedHost& asked) const {
    const Instant begun = std::chrono::steady_clock::now();
    Instant changed = begun;
    for (std::ptrdiff_t known = 0;; std::this_thread::sleep_for(kStatusGap)) {
      request_.on_progress(fmt::format("measuring: {} so far", counted(static_cast<std::uint64_t>(known), "link")));
      GRIDFOLD_ASSIGN(FleetStatus status, call(asked, kStatusCall).and_then(api::parse_json<FleetStatus>));
      const Instant now = std::chrono::steady_clock::now();
      const auto measured =
          std::ranges::count_if(status.links, [](const LinkStatus& link) { return link.rate.has_value(); });
      if (std::exchange(known, measured) != measured) changed = now;
      const auto up = std::ranges::count_if(status.nodes, &NodeStatus::up);
      const bool awaits_one = std::ranges::any_of(hosts_, [&status](const DeployedHost& host) {
        const NodeStatus* node = node_named(status, host.name);
        return !host.failure && node != nullptr && !node->up;
      });
      const bool is_settled = measured >= up * (up - 1) || now > changed + kLinksSettle;
      if ((!awaits_one && is_settled) || now > begun + kLinksPatience) return status;
    }
  }

  const DeployRequest& request_;
  std::vector<DeployedHost> hosts_;
};

}  // namespace

DeployOutcome deploy(const DeployRequest& request) { return Deployment(request).run(); }

}  // namespace gridfold::field
