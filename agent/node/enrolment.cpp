#include "agent/node/enrolment.hpp"

#include <array>
#include <random>

#include "agent/node/addresses.hpp"
#include "agent/node/member_files.hpp"
#include "agent/node/requests.hpp"
#include "agent/node/self_report.hpp"
#include "agent/node/token.hpp"
#include "coordinator/trust/vetting.hpp"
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
    return fail(Errc::conflict, "{} is in a cluster already; start its agent, or give another --data", folder.string());
  }
  return check_config(config);
}

// The folder's node as it applies with the secret of an invitation. Its key is made where it has none.
Result<Member> applicant(const fs::path& folder, const Config& config, const SecretKey& guest, bool replaces) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) return fail(Errc::io, "cannot create {}: {}", folder.string(), error.message());
  if (!is_present(folder / kKeyFile)) GRIDFOLD_TRY(save_keys(folder, KeyPair::generate()));
  GRIDFOLD_ASSIGN(const KeyPair keys, load_keys(folder));
  const Signer own(keys.secret_key);
  Member member{.name = config.name, .key = keys.public_key, .signer = own.key()};
  member.claim = Signer(guest).claim_for(member, replaces);
  return own.attested(describe_self(std::move(member), config, {}));
}

// The state file comes last, because it is what makes the folder a member. A default `advertise` is not written, so
// that it follows the machine's address.
Result<Config> settle_in(const fs::path& folder, Config config, const election::MemberState& state) {
  if (!state.record.members.at(state.self).stores()) config.dial_out_only = true;  // A laptop opens no port.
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
    bool was_refused = false;
    std::vector<std::string> reasons;
    for (const Duration timeout : kGreetingTimeouts) {
      reasons.clear();
      for (auto host = token_.hosts.begin(); host != token_.hosts.end(); ++host) {
        const Result<wire::ReplyT> reply = ask(*host, {}, timeout);
        if (reply) {
          Peer found = std::move(*host);
          token_.hosts.erase(host);
          return found;
        }
        reasons.push_back(reply.error().message);
        was_refused = was_refused || reply.error().code == Errc::bad_input;
      }
    }
    if (const bool has_expired = wall_time() >= token_.expires; has_expired || was_refused) {
      return fail(Errc::bad_input, "the invitation has {}; run `gridfold invite` on an operator for a new one",
                  has_expired ? "expired" : "been used or withdrawn");
    }
    return fail(Errc::missing_node,
                "cannot reach the cluster: {}; check that an agent runs there, and that no firewall is in the way",
                format_list(reasons));
  }

  [[nodiscard]] const SecretKey& guest() const { return token_.guest; }

  Result<election::MemberState> enrol(const Peer& host, const Member& self, bool replaces) const {
    const wire::RequestT request{
        .kind = wire::RequestKind::enrol, .about = election::encode_member(self), .replaces = replaces};
    GRIDFOLD_ASSIGN(const wire::ReplyT reply, ask(host, request, kEnrolTimeout));
    GRIDFOLD_ASSIGN(election::MemberState state, election::decode_state(reply.state));
    const Record& record = state.record;
    const bool is_invited_to = anchor_of(record.recovery_key) == token_.anchor && record.id_of(self.key) == state.self;
    if (!is_invited_to || !vet_record({.cluster = record.cluster, .recovery_key = record.recovery_key}, record, {})) {
      return fail(Errc::corrupt, "{} answered with a cluster record that no operator has signed", host.address);
    }
    return election::MemberState{state.self, {record.stamp.term}, record};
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

Result<Config> found_cluster(const fs::path& folder, Config config, const SecretKey& recovery) {
  if (config.dial_out_only) {
    return fail(
        Errc::usage,
        "a cluster's first node must be one that others can dial; run init on such a node, and join this one to it");
  }
  GRIDFOLD_TRY(check_may_enrol(folder, config));
  Additions additions(folder);
  GRIDFOLD_ASSIGN(Member member, applicant(folder, config, recovery, /*replaces=*/false));
  std::random_device random;
  const ClusterId cluster{std::uniform_int_distribution<std::uint64_t>()(random)};
  const Signer root(recovery);
  member.role = MemberRole::operator_node;
  member.incarnation = 1;
  member.grant = root.sign({Order::Kind::invite, cluster, kRecoveryIssuer, root.key(), member.role});
  const NodeId founder{1};
  const Record record{
      .cluster = cluster, .members = {{founder, member}}, .voters = {founder}, .recovery_key = root.key()};
  Result<Config> settled = settle_in(folder, std::move(config), {founder, {}, record});
  if (settled) additions.keep();
  return settled;
}

Result<> greet_cluster(const Config& config, std::string_view invitation) {
  GRIDFOLD_ASSIGN(Token token, decode_token(invitation));
  return Application(std::move(token), config).next_host().map([](const Peer&) {});
}

Result<Config> join_cluster(const fs::path& folder, Config config, std::string_view invitation, bool replaces) {
  GRIDFOLD_TRY(check_may_enrol(folder, config));
  GRIDFOLD_ASSIGN(Token token, decode_token(invitation));
  Application application(std::move(token), config);
  GRIDFOLD_ASSIGN(Peer host, application.next_host());
  Additions additions(folder);
  GRIDFOLD_ASSIGN(const Member self, applicant(folder, config, application.guest(), replaces));
  while (true) {
    const Result<election::MemberState> state = application.enrol(host, self, replaces);
    if (!state && is_refusal(state.error())) return Failure(state.error());
    additions.keep();  // The cluster has recorded the key, or may have.
    if (state) return settle_in(folder, std::move(config), *state);
    const Result<Peer> next = application.next_host();
    if (!next) return fail(state.error().code, "{}; it is safe to run the same join again", state.error().message);
    host = *next;
  }
}

}  // namespace gridfold
