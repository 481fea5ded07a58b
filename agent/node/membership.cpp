#include "agent/node/membership.hpp"

#include <functional>
#include <random>
#include <utility>

#include "agent/node/addresses.hpp"
#include "agent/node/log.hpp"
#include "agent/node/member_files.hpp"
#include "agent/node/monitor.hpp"
#include "agent/node/registrar.hpp"
#include "agent/node/replies.hpp"
#include "agent/node/requests.hpp"
#include "agent/node/token.hpp"
#include "schema/limits.hpp"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

namespace fs = std::filesystem;
using Kind = wire::RequestKind;

constexpr std::size_t kMaxControlBytes = 8192;  // A longer message goes as bulk, so that it delays no heartbeat.

Lane reliable_lane(const Bytes& message) { return message.size() > kMaxControlBytes ? Lane::bulk : Lane::control; }

class LiveMembership final : public Membership {
 public:
  LiveMembership(EventLoop& loop, fs::path folder, election::MemberState state, MembershipEvents events)
      : folder_(std::move(folder)),
        self_(state.self),
        events_(std::move(events)),
        election_(self_, state.vote, std::move(state.record), EventLoop::now(), std::random_device{}()),
        seen_stamp_(record().stamp),
        requests_(loop, std::bind_front(&LiveMembership::send_request, this)),
        tick_alarm_(loop, [this] { tick(); }),
        inbox_alarm_(loop, [this] { read_own_messages(); }) {}

  Result<> connect(EventLoop& loop, const Config& config, const KeyPair& keys) {
    GRIDFOLD_ASSIGN(network_,
                    Network::open(loop, {self_, keys, config.dial_out_only ? "" : config.listen, config.dial_from},
                                  {.on_message = std::bind_front(&LiveMembership::receive, this),
                                   .on_lost = std::bind_front(&LiveMembership::note_lost, this),
                                   .on_guest = std::bind_front(&LiveMembership::serve_guest, this)}));
    admit();
    monitor_ = std::make_unique<Monitor>(
        loop, self_, folder_, config, election_, *network_,
        MonitorEvents{std::bind_front(&LiveMembership::send, this), events_.vitals, events_.on_change,
                      [this] { carry_out(election_.doubt_leader(EventLoop::now())); },
                      [this](NodeId member) { carry_out(election_.dismiss(EventLoop::now(), member)); }});
    tick_alarm_.set(election_.next_tick());
    return {};
  }

  [[nodiscard]] NodeId self() const override { return self_; }
  [[nodiscard]] std::optional<NodeId> coordinator() const override { return seen_coordinator_; }
  [[nodiscard]] Term term() const override { return election_.vote().term; }
  [[nodiscard]] const FleetView& view() const override { return monitor_->fleet(); }
  [[nodiscard]] Network& network() override { return *network_; }
  [[nodiscard]] const Record& record() const override { return election_.record(); }
  [[nodiscard]] std::optional<Allowance> allowance() const override { return monitor_->allowance(); }
  void refresh() override { monitor_->poll(); }

  [[nodiscard]] std::vector<NamedNode> members() const override {
    std::vector<NamedNode> named;
    named.reserve(record().members.size());
    for (const auto& [id, member] : record().members) named.push_back({id, member.name});
    return named;
  }

  void table_definition(std::string name, std::optional<Bytes> proposal,
                        std::function<void(Result<std::optional<Bytes>>)> done) override {
    wire::RequestT request{.kind = proposal ? Kind::define_table : Kind::read_table,
                           .name = std::move(name),
                           .definition = std::move(proposal).value_or(Bytes{})};
    ask(std::move(request), [done = std::move(done)](const Result<wire::ReplyT>& reply) {
      if (!reply) return done(Failure(reply.error()));
      done(reply->defined ? std::optional(reply->definition) : std::nullopt);
    });
  }

  void invite(Duration valid_for, std::function<void(Result<std::string>)> done) override {
    const KeyPair guest = KeyPair::generate();
    wire::RequestT request{.kind = Kind::invite,
                           .guest = {guest.public_key.begin(), guest.public_key.end()},
                           .valid_for = std::chrono::ceil<std::chrono::seconds>(valid_for).count()};
    ask(std::move(request), [guest, done = std::move(done)](const Result<wire::ReplyT>& reply) {
      done(reply ? token_from(*reply, guest.secret_key) : Failure(reply.error()));
    });
  }

  void status(std::function<void(FleetStatus)> done) override {
    monitor_->send_heartbeat();
    const Duration grace = seen_coordinator_ ? election_.silence_limit(self_) : Duration{};
    requests_.ask({.kind = Kind::status}, grace, [this, done = std::move(done)](Result<wire::ReplyT> reply) {
      FleetStatus status = status_from(reply ? std::move(reply->members) : monitor_->statuses());
      status.self = name_of(self_);
      status.term = raw(term());
      if (seen_coordinator_) status.coordinator = name_of(*seen_coordinator_);
      done(std::move(status));
    });
  }

 private:
  // An answer waits until the state of the record that it rests on is committed.
  struct HeldReply {
    RecordStamp stamp;
    NodeId to{};
    wire::ReplyT reply;
  };

  [[nodiscard]] std::string name_of(NodeId member) const {
    const auto found = record().members.find(member);
    return found == record().members.end() ? "a former member" : found->second.name;
  }

  void receive(NodeId from, Topic topic, Bytes bytes) {
    if (failed_ || !record().members.contains(from)) return;
    if (topic == Topic::jobs) {
      events_.on_job_message(from, std::move(bytes));
    } else if (topic == Topic::election) {
      const auto message = election::decode_message(bytes);
      if (message) carry_out(election_.receive(EventLoop::now(), from, *message));
    } else if (auto message = unpack<wire::FleetMessageT>(bytes, "a fleet message"); message && topic == Topic::fleet) {
      take(from, *message);
    }
  }

  void take(NodeId from, wire::FleetMessageT& message) {
    if (message.reply) return requests_.take(std::move(*message.reply));
    if (!message.request && message.about.empty()) return monitor_->take(from, message);
    if (!election_.leads()) return;  // The sender will hear of the new coordinator, and ask there.
    if (message.request) return serve(from, *message.request);
    if (const auto about = election::decode_member(message.about)) record_report(from, *about);
  }

  void note_lost(NodeId peer) {
    if (peer == seen_coordinator_) {
      monitor_->repeat_heartbeats();
      requests_.direct_to(seen_coordinator_);
    }
    events_.on_lost(peer);
  }

  void tick() {
    if (!failed_) carry_out(election_.tick(EventLoop::now()));
  }

  void carry_out(const election::Effects& effects) {
    if (effects.store && !store()) return;
    const bool record_changed = note_record();
    const bool coordinator_changed = note_coordinator();
    for (const election::Envelope& envelope : effects.send) send_election(envelope);
    release_replies();
    tick_alarm_.set(election_.next_tick());
    if (record_changed || coordinator_changed) events_.on_change();
  }

  bool store() {
    const Result<> stored = save_state(folder_, self_, election_.vote(), record());
    if (stored) return true;
    failed_ = true;
    seen_coordinator_.reset();
    requests_.direct_to(std::nullopt);
    events_.on_fatal(stored.error());
    return false;
  }

  bool note_record() {
    if (std::exchange(seen_stamp_, record().stamp) == record().stamp) return false;
    admit();
    monitor_->note_members();
    return true;
  }

  bool note_coordinator() {
    const std::optional<NodeId> leader = election_.leader();
    const std::optional<NodeId> former = std::exchange(seen_coordinator_, leader);
    if (std::exchange(seen_term_, term()) == term() && former == leader) return false;
    if (leader) {
      log_event("the coordinator is {}, in term {}", name_of(*leader), raw(term()));
    } else if (former) {
      log_event("{} is no longer the coordinator", name_of(*former));
    }
    held_replies_.clear();
    monitor_->note_coordinator();
    requests_.direct_to(seen_coordinator_);
    return true;
  }

  void admit() {
    std::vector<Peer> peers;
    for (const auto& [id, member] : record().members) {
      if (id != self_) peers.push_back({id, member.key, member.dial_out_only ? "" : member.address});
    }
    std::vector<PublicKey> guests;
    for (const auto& [guest, invitation] : record().invitations) guests.push_back(guest);
    network_->admit(std::move(peers), std::move(guests));
  }

  void record_report(NodeId id, const Member& about) {
    Member member = record().members.at(id);
    if (!advertise_problem(about.address)) member.address = about.address;
    member.site = about.site;
    member.dial_out_only = about.dial_out_only;
    member.metered = about.metered;
    if (member != record().members.at(id))
      carry_out(election_.propose(EventLoop::now(), {.put = {.members = {{id, member}}}}));
  }

  void serve(NodeId from, const wire::RequestT& request) {
    Result<std::optional<Change>> ruling = rule_on(request, record(), wall_time());
    election::Effects effects;
    if (std::optional<Change> change = ruling.value_or(std::nullopt)) {
      for (const auto& [id, member] : change->put.members) log_event("{} joins, at {}", member.name, member.address);
      effects = election_.propose(EventLoop::now(), std::move(*change));
    }
    wire::ReplyT reply = ruling ? reply_to(request, record()) : as_reply(Failure(ruling.error()));
    reply.id = request.id;
    if (request.kind == Kind::invite) reply.hosts = choose_hosts(self_, record(), *monitor_);
    if (request.kind == Kind::status) reply.members = monitor_->statuses();
    held_replies_.push_back({request.kind == Kind::status ? RecordStamp{} : record().stamp, from, std::move(reply)});
    carry_out(effects);
  }

  void release_replies() {
    std::vector<HeldReply> waiting;
    for (HeldReply& held : held_replies_) {
      if (held.stamp > election_.committed()) {
        waiting.push_back(std::move(held));
        continue;
      }
      wire::FleetMessageT message;
      message.reply = std::make_unique<wire::ReplyT>(std::move(held.reply));
      send(held.to, message);
    }
    held_replies_ = std::move(waiting);
  }

  // A guest can only enrol, and only under the key that it connected with. All else is a greeting.
  void serve_guest(const PublicKey& guest, const Bytes& bytes, std::function<void(Bytes)> answer) {
    auto request = unpack<wire::RequestT>(bytes, "a request");
    if (!request || request->kind != Kind::enrol || bytes.size() > kMaxControlBytes)
      return answer(pack(wire::ReplyT{}));
    request->guest.assign(guest.begin(), guest.end());
    ask(std::move(*request),
        [answer = std::move(answer)](Result<wire::ReplyT> reply) { answer(pack(as_reply(std::move(reply)))); });
  }

  // Waits long enough for a lost coordinator to be replaced.
  void ask(wire::RequestT request, Requests::Done done) {
    requests_.ask(std::move(request), 2 * election_.silence_limit(self_), std::move(done));
  }

  void send_request(NodeId coordinator, const wire::RequestT& request) {
    wire::FleetMessageT message;
    message.request = std::make_unique<wire::RequestT>(request);
    send(coordinator, message);
  }

  void send_election(const election::Envelope& envelope) {
    const election::Body& body = envelope.message.body;
    const bool is_costly_to_lose =
        std::holds_alternative<election::Fetch>(body) || std::holds_alternative<election::Update>(body);
    Bytes bytes = election::encode(envelope.message);
    const Lane lane = is_costly_to_lose ? reliable_lane(bytes) : Lane::lossy;
    if (bytes.size() <= kMaxMessageBytes) network_->send(envelope.to, Topic::election, lane, std::move(bytes), nullptr);
  }

  // A message to this node takes the same path as any other, and as late, so that no handler runs inside another.
  void send(NodeId to, const wire::FleetMessageT& message) {
    Bytes bytes = pack(message);
    if (to == self_) {
      inbox_.push_back(std::move(bytes));
      inbox_alarm_.set(EventLoop::now());
    } else if (bytes.size() <= kMaxMessageBytes) {
      const Lane lane = message.heartbeat ? Lane::control : reliable_lane(bytes);  // Heartbeats must stay in order.
      network_->send(to, Topic::fleet, lane, std::move(bytes), nullptr);
    }
  }

  void read_own_messages() {
    for (Bytes& bytes : std::exchange(inbox_, {})) receive(self_, Topic::fleet, std::move(bytes));
  }

  fs::path folder_;
  NodeId self_;
  MembershipEvents events_;
  election::Election election_;
  bool failed_ = false;  // What is in memory is ahead of the disk, so nothing more may be said.

  RecordStamp seen_stamp_;
  Term seen_term_{};
  std::optional<NodeId> seen_coordinator_;

  std::unique_ptr<Network> network_;
  std::unique_ptr<Monitor> monitor_;
  Requests requests_;
  std::vector<HeldReply> held_replies_;
  std::vector<Bytes> inbox_;
  Alarm tick_alarm_;
  Alarm inbox_alarm_;
};

}  // namespace

Result<std::unique_ptr<Membership>> Membership::open(EventLoop& loop, const fs::path& folder, const Config& config,
                                                     MembershipEvents events) {
  GRIDFOLD_ASSIGN(election::MemberState state, load_state(folder));
  GRIDFOLD_ASSIGN(const KeyPair keys, load_keys(folder));
  GRIDFOLD_TRY(check_identity(folder, config, keys, state.record.members.at(state.self)));
  auto membership = std::make_unique<LiveMembership>(loop, folder, std::move(state), std::move(events));
  GRIDFOLD_TRY(membership->connect(loop, config, keys));
  return membership;
}

}  // namespace gridfold
