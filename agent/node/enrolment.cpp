#include "agent/node/enrolment.hpp"

#include <array>
#include <random>

#include "agent/node/addresses.hpp"
#include "agent/node/member_files.hpp"
#include "agent/node/requests.hpp"
#include "agent/node/token.hpp"
#include "schema/text.hpp"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// Each host is tried briefly first, so that a dead one costs little, then again for a slow link's sake.
constexpr std::array<Duration, 2> kGreetingTimeouts{1s, 4s};
constexpr Duration kEnrolTimeout = 60s;  // The answer holds the whole record, and may cross a radio link.

bool is_present(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error);
}

// Removes what an enrolment has added, unless told to keep it.
class Additions {
 public:
  explicit Additions(const fs::path& folder) {
    for (const std::string_view name : {kStateFile, kConfigFile, kKeyFile}) {
      if (!is_present(folder / name)) paths_.push_back(folder / name);
    }
    for (fs::path above = folder; above.has_relative_path() && !is_present(above); above = above.parent_path()) {
      paths_.push_back(above);
    }
  }
  ~Additions() {
    std::error_code ignored;
    for (const fs::path& path : paths_) fs::remove(path, ignored);
  }
  Additions(const Additions&) = delete;
  Additions& operator=(const Additions&) = delete;

  void keep() { paths_.clear(); }

 private:
  std::vector<fs::path> paths_;
};

Result<> check_may_enrol(const fs::path& folder, const Config& config) {
  if (is_enrolled(folder)) {
    return fail(Errc::conflict, "{} is in a cluster already; start it with `gridfold agent`, or give another --data",
                folder.string());
  }
  return check_config(config);
}

Result<PublicKey> ensure_key(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) return fail(Errc::io, "cannot create {}: {}", folder.string(), error.message());
  if (!is_present(folder / kKeyFile)) GRIDFOLD_TRY(save_keys(folder, KeyPair::generate()));
  GRIDFOLD_ASSIGN(const KeyPair keys, load_keys(folder));
  return keys.public_key;
}

// The state file comes last, because it is what makes the folder a member. A default `advertise` is not written, so
// that it follows the machine's address.
Result<Config> settle_in(const fs::path& folder, Config config, const election::MemberState& state) {
  GRIDFOLD_TRY(save_config(folder, config));
  GRIDFOLD_TRY(save_state(folder, state.self, state.vote, state.record));
  config.advertise = advertised_address(config);
  return config;
}

bool is_refusal(const Error& error) {
  return error.code == Errc::bad_input || error.code == Errc::conflict || error.code == Errc::limit;
}

// One `join`: the hosts of a token, tried in turn.
class Application {
 public:
  Application(Token token, const Config& config) : token_(std::move(token)), config_(config) {}

  // A host that answers and has not been given before. The greeting changes nothing, so a failure leaves no doubt.
  Result<Peer> next_host() {
    std::vector<std::string> reasons;
    for (const Duration timeout : kGreetingTimeouts) {
      reasons.clear();
      for (auto host = token_.hosts.begin(); host != token_.hosts.end(); ++host) {
        const Result<wire::ReplyT> reply = ask(*host, {}, timeout);
        if (reply) {
          const Peer found = *host;
          token_.hosts.erase(host);
          return found;
        }
        reasons.push_back(reply.error().message);
      }
    }
    if (wall_time() >= token_.expires) {
      return fail(Errc::bad_input, "the invitation has expired; run `gridfold invite` on a member for a new one");
    }
    return fail(Errc::missing_node,
                "cannot reach the cluster: {}; check that an agent runs there, and that no firewall is in the way",
                format_list(reasons));
  }

  Result<election::MemberState> enrol(const Peer& host, const PublicKey& key) const {
    const wire::RequestT request{.kind = wire::RequestKind::enrol,
                                 .name = config_.name,
                                 .key = {key.begin(), key.end()},
                                 .address = advertised_address(config_)};
    GRIDFOLD_ASSIGN(const wire::ReplyT reply, ask(host, request, kEnrolTimeout));
    return election::decode_state(reply.state);
  }

 private:
  Result<wire::ReplyT> ask(const Peer& host, const wire::RequestT& request, Duration timeout) const {
    GRIDFOLD_ASSIGN(const Bytes answer,
                    ask_as_guest(host, KeyPair::from_secret(token_.guest), pack(request), config_.dial_from, timeout));
    GRIDFOLD_ASSIGN(wire::ReplyT reply, unpack<wire::ReplyT>(answer, "the cluster's answer"));
    return outcome_of(std::move(reply));
  }

  Token token_;
  const Config& config_;
};

}  // namespace

bool is_enrolled(const fs::path& folder) { return is_present(folder / kStateFile); }

Result<Config> found_cluster(const fs::path& folder, Config config) {
  if (config.dial_out_only) {
    return fail(
        Errc::usage,
        "a cluster's first node must be one that others can dial; run init on such a node, and join this one to it");
  }
  GRIDFOLD_TRY(check_may_enrol(folder, config));
  Additions additions(folder);
  GRIDFOLD_ASSIGN(const PublicKey key, ensure_key(folder));
  std::random_device random;
  const NodeId founder{1};
  const Record record{.cluster = ClusterId{std::uniform_int_distribution<std::uint64_t>()(random)},
                      .members = {{founder, {config.name, key, advertised_address(config)}}},
                      .voters = {founder}};
  Result<Config> settled = settle_in(folder, std::move(config), {founder, {}, record});
  if (settled) additions.keep();
  return settled;
}

Result<Config> join_cluster(const fs::path& folder, Config config, std::string_view invitation) {
  GRIDFOLD_TRY(check_may_enrol(folder, config));
  GRIDFOLD_ASSIGN(Token token, decode_token(invitation));
  Application application(std::move(token), config);
  GRIDFOLD_ASSIGN(Peer host, application.next_host());
  Additions additions(folder);
  GRIDFOLD_ASSIGN(const PublicKey key, ensure_key(folder));
  while (true) {
    const Result<election::MemberState> state = application.enrol(host, key);
    if (!state && is_refusal(state.error())) return Failure(state.error());
    additions.keep();  // The cluster has recorded the key, or may have.
    if (state) return settle_in(folder, std::move(config), *state);
    const Result<Peer> next = application.next_host();
    if (!next) return fail(state.error().code, "{}; it is safe to run the same join again", state.error().message);
    host = *next;
  }
}

}  // namespace gridfold
