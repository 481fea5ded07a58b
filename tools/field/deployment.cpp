#include "tools/field/deployment.hpp"

#include <algorithm>
#include <thread>

#include "agent/node/files.hpp"
#include "agent/node/token.hpp"
#include "coordinator/trust/order.hpp"
#include "schema/text.hpp"
#include "tools/field/host_script.hpp"
#include "tools/field/installation.hpp"

namespace gridfold::field {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLinksSettle = 5s;  // In a large or metered fleet, not every link is ever measured.
constexpr Duration kLinksPatience = 90s;

std::string cluster_of(const SecretKey& recovery) { return cluster_name(anchor_of(Signer(recovery).key())); }

class Deployment {
 public:
  explicit Deployment(const DeployRequest& request)
      : request_(request),
        hosts_(request),
        names_operators_(std::ranges::count(request.nodes, "operator", &ListedNode::role) > 0),
        cluster_(read_small_file(request.recovery_file).and_then(decode_recovery_key).map(cluster_of).value_or("")) {}

  DeployOutcome run() {
    install_on(hosts_);
    set_strangers_aside();
    const Result<DeployedHost*> inviter = find_operator();
    hosts_.on_each(hosts_.all(), "joining", [&](DeployedHost& host) -> Result<> {
      if (!host.is_new()) return {};
      return inviter.and_then([&](const DeployedHost* chosen) { return join(host, *chosen); });
    });

    DeployOutcome outcome;
    if (const DeployedHost* asked = inviter.value_or(first([](const DeployedHost& host) { return !host.failure; }))) {
      if (inviter) outcome.operator_host = asked->listed->host;
      const Result<FleetStatus> status = await_links(*asked);
      if (status) outcome.status = *status;
      for (DeployedHost* host : hosts_.all()) {
        if (host->failure) continue;
        hosts_.note(*host, status.and_then([&](const FleetStatus& seen) { return check_up(*host, seen); }));
      }
    }
    for (const DeployedHost* host : hosts_.all()) {
      if (host->failure) outcome.failures.push_back({host->listed->host, *host->failure});
    }
    return outcome;
  }

 private:
  [[nodiscard]] DeployedHost* first(const std::function<bool(const DeployedHost&)>& fits) const {
    const auto found = std::ranges::find_if(hosts_.all(), [&fits](const DeployedHost* host) { return fits(*host); });
    return found == hosts_.all().end() ? nullptr : *found;
  }

  // Only the recovery key settles which of several clusters is meant. Without it, a host's word is all there is.
  void set_strangers_aside() {
    const DeployedHost* member = first([](const DeployedHost& host) { return !host.cluster.empty(); });
    if (member == nullptr) return;
    const std::string& wanted = cluster_.empty() ? member->cluster : cluster_;
    const auto is_stranger = [&](const DeployedHost& host) { return !host.name.empty() && host.cluster != wanted; };
    const DeployedHost* stranger = first(is_stranger);
    if (stranger == nullptr) return;
    for (DeployedHost* host : hosts_.all()) {
      if (cluster_.empty() && !host->failure) {
        hosts_.note(*host, fail(Errc::conflict, "{} and {} are in different clusters; list the hosts of one",
                                member->listed->host, stranger->listed->host));
      } else if (!host->failure && is_stranger(*host)) {
        hosts_.note(*host, fail(Errc::conflict, "is in another cluster than that of {}, and stays there",
                                request_.recovery_file.string()));
      }
    }
  }

  // A list that names operators keeps that power from all others.
  Result<DeployedHost*> find_operator() {
    DeployedHost* inviter = first([this](const DeployedHost& host) {
      return !host.failure && host.role == "operator" && (!names_operators_ || host.listed->role == "operator");
    });
    if (inviter != nullptr) return inviter;
    GRIDFOLD_TRY(check_may_found());
    DeployedHost* founder = first([this](const DeployedHost& host) {
      return host.is_new() && !host.listed->dial_out_only && host.listed->role == (names_operators_ ? "operator" : "");
    });
    if (founder != nullptr) hosts_.note(*founder, found(*founder));
    if (founder != nullptr && !founder->failure) return founder;
    return fail(Errc::missing_node,
                "cannot join, as no cluster was founded; that takes an operator that others can dial");
  }

  [[nodiscard]] Result<> check_may_found() const {
    if (const DeployedHost* member =
            first([](const DeployedHost& host) { return host.survey && host.survey->enrolled; })) {
      return fail(Errc::missing_node, "cannot join, as {} is in a cluster of which no operator is ready; list one{}",
                  member->listed->host, names_operators_ ? ", with that role" : "");
    }
    if (std::error_code ignored; std::filesystem::exists(request_.recovery_file, ignored)) {
      return fail(Errc::missing_node, "cannot join, as no host of the cluster answers; to found another, move {} away",
                  request_.recovery_file.string());
    }
    const DeployedHost* unseen = first([](const DeployedHost& host) { return !host.survey; });
    if (unseen == nullptr || request_.founds_unseen) return {};
    return fail(Errc::missing_node,
                "cannot join, as {} does not answer and may be in a cluster; to found one, say --found",
                unseen->listed->host);
  }

  [[nodiscard]] Result<std::string> enrol(const DeployedHost& host, std::string_view command,
                                          std::string_view secret) const {
    return hosts_.call(host,
                       fmt::format("settings={}\nsecret={}\npatiently enrol {} {}", shell_word(host.listed->settings),
                                   shell_word(secret), command, shell_words(host.listed->options)));
  }

  // The key is on this disk before any cluster depends on it, and stays unless the host is known to have founded none.
  Result<> found(DeployedHost& host) const {
    const SecretKey secret = KeyPair::generate().secret_key;
    const std::string key = encode_recovery_key(secret);
    GRIDFOLD_TRY(replace_file(request_.recovery_file, key + '\n', kOwnerOnly));
    if (const Result<std::string> founded = enrol(host, "init --recovery-key -", key); !founded) {
      const Result<HostSurvey> after =
          founded.error().code == Errc::missing_node ? Failure(founded.error()) : hosts_.survey(host);
      if (std::error_code ignored; after && !after->enrolled) std::filesystem::remove(request_.recovery_file, ignored);
      return Failure(founded.error());
    }
    request_.on_event(fmt::format("the recovery key is in {}: keep a copy offline", request_.recovery_file.string()));
    return hosts_.start(host, "has founded the cluster");
  }

  // The newcomer holds its cluster to the token's anchor, so checking that leaves the inviter no lie.
  Result<> join(DeployedHost& host, const DeployedHost& inviter) const {
    const std::string& role = host.listed->role.empty() ? request_.role : host.listed->role;
    const Result<std::string> token =
        hosts_.call(inviter, fmt::format("patiently gridfold invite --valid-for 10min --role {} --for={}",
                                         shell_word(role), shell_word(host.listed->name)));
    if (!token)
      return fail(token.error().code, "{} gave no invitation: {}", inviter.listed->host, token.error().message);
    GRIDFOLD_ASSIGN(const Token invitation, decode_token(*token));
    if (cluster_name(invitation.anchor) != inviter.cluster) {
      return fail(Errc::corrupt, "{} gave an invitation to another cluster than its own", inviter.listed->host);
    }
    GRIDFOLD_TRY(enrol(host, "join -", *token));
    return hosts_.start(host, "has joined");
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
      GRIDFOLD_ASSIGN(FleetStatus status, hosts_.status_at(asked));
      const Instant now = std::chrono::steady_clock::now();
      const auto measured =
          std::ranges::count_if(status.links, [](const LinkStatus& link) { return link.rate.has_value(); });
      if (std::exchange(known, measured) != measured) changed = now;
      const auto up = std::ranges::count_if(status.nodes, &NodeStatus::up);
      const DeployedHost* awaited = first([&status](const DeployedHost& host) {
        const NodeStatus* node = node_named(status, host.name);
        return !host.failure && node != nullptr && !node->up;
      });
      const bool is_settled = measured >= up * (up - 1) || now > changed + kLinksSettle;
      if ((awaited == nullptr && is_settled) || now > begun + kLinksPatience) return status;
    }
  }

  const DeployRequest& request_;
  DeployedHosts hosts_;
  bool names_operators_;
  std::string cluster_;  // That of the recovery key, where its file is at hand.
};

}  // namespace

DeployOutcome deploy(const DeployRequest& request) { return Deployment(request).run(); }

}  // namespace gridfold::field
