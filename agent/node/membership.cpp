#include "agent/node/membership.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <random>
#include <utility>

#include "agent/node/admission.hpp"
#include "agent/node/audit_log.hpp"
#include "agent/node/deletion_orders.hpp"
#include "agent/node/log.hpp"
#include "agent/node/member_files.hpp"
#include "agent/node/monitor.hpp"
#include "agent/node/presence.hpp"
#include "agent/node/record_desk.hpp"
#include "agent/node/replies.hpp"
#include "agent/node/steward.hpp"
#include "agent/node/token.hpp"
#include "schema/limits.hpp"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

namespace fs = std::filesystem;
using Kind = wire::RequestKind;

constexpr int kMaxStatusPages = 4;  // 20 kB for each of 1,400 nodes. Beyond it a node tells only what it knows itself.

class LiveMembership final : public Membership, private Seat {
 public:
  LiveMembership(EventLoop& loop, fs::path folder, election::MemberState state, const Signer& signer,
                 MembershipEvents events)
      : folder_(std::move(folder)),
        self_(state.self),
        events_(std::move(events)),
        election_(self_, state.vote, std::move(state.record), EventLoop::now(), std::random_device{}(),
                  std::bind_front(&LiveMembership::vet, this)),
        trust_(self_, signer, record(), std::move(state.standing)),
        audit_(folder_, record()),
        seen_stamp_(record().stamp),
        requests_(loop, std::bind_front(&LiveMembership::send_request, this)),
        tick_alarm_(loop, [this] { tick(); }),
        guest_alarm_(loop, [this] { admit(); }),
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
    requests_.note_record(record().stamp);
    Seat& seat = *this;
    desk_.emplace(loop, seat, *monitor_);
    presence_.emplace(loop, seat, config, events_.vitals);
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
  [[nodiscard]] bool is_current() const override { return election_.is_current(); }
  [[nodiscard]] const Trust& trust() const override { return trust_; }
  void audit(NodeId who, std::string_view what) override { audit_.write(record().name_of(who), what); }
  void refresh() override { monitor_->poll(); }

  [[nodiscard]] std::vector<NamedNode> members() const override {
    std::vector<NamedNode> named;
    for (const auto& [id, member] : record().members) {
      if (member.stores()) named.push_back({id, member.name});
    }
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

  void deletions(std::string table, std::function<void(Result<Deletions>)> done) override {
    ask_for_deletions(*this, std::move(table), std::move(done));
  }
  void record_deletion(const Deletion& deletion, std::function<void(Result<>)> done) override {
    order_deletion(*this, deletion, std::move(done));
  }

  void call_roll(Bytes call, std::function<void(Result<Bytes>)> done) override {
    ask({.kind = Kind::call_roll, .definition = std::move(call)},
        [done = std::move(done)](const Result<wire::ReplyT>& reply) {
          done(reply.map([](const wire::ReplyT& got) { return got.definition; }));
        });
  }
  void change_standing(std::string name, Bytes order, std::function<void(Result<>)> done) override {
    ask({.kind = Kind::change_standing, .name = std::move(name), .order = std::move(order)},
        [done = std::move(done)](const Result<wire::ReplyT>& reply) { done(reply.map([](const wire::ReplyT&) {})); });
  }

  void invite(const InviteRequest& request, OrderDone done) override { order_invitation(*this, request, done); }
  void change_cluster(const ClusterOrder& order, OrderDone done) override { order_change(*this, order, done); }

  void status(std::function<void(FleetStatus)> done) override {
    monitor_->send_heartbeat();
    ask_for_statuses({.kind = Kind::status}, [this, done = std::move(done)](const Result<Statuses>& told) {
      FleetStatus status = told ? status_from(*told, record()) : status_from(monitor_->statuses(), record());
      status.self = record().name_of(self_);
      status.term = raw(term());
      if (told && seen_coordinator_) status.coordinator = record().name_of(*seen_coordinator_);
      done(std::move(status));
    });
  }

  void available_members(std::function<void(std::set<NodeId>)> done) override {
    ask_for_statuses({.kind = Kind::status, .terse = true}, [this, done = std::move(done)](Result<Statuses> told) {
      if (!told) told = monitor_->terse_statuses();
      std::set<NodeId> available;
      for (const wire::MemberStatusT& member : *told) {
        if (member.up) available.insert(NodeId{member.id});
      }
      done(std::move(available));
    });
  }

 private:
  using Statuses = std::vector<wire::MemberStatusT>;

  void ask_for_statuses(wire::RequestT request, const std::function<void(Result<Statuses>)>& done, Statuses so_far = {},
                        int pages = 0) {
    const Duration grace = seen_coordinator_ ? election_.silence_limit(self_) : Duration{};
    requests_.ask(request, grace, [=, this, all = std::move(so_far)](Result<wire::ReplyT> page) mutable {
      if (!page) return done(Failure(page.error()));
      std::ranges::move(page->members, std::back_inserter(all));
      if (page->next_node == 0) return done(std::move(all));
      if (++pages == kMaxStatusPages) return done(fail(Errc::limit, "the status is too large"));
      request.from_node = page->next_node;
      ask_for_statuses(request, done, std::move(all), pages);
    });
  }

  election::Election& election() override { return election_; }
  Trust& trust() override { return trust_; }

  void receive(NodeId from, Topic topic, Bytes bytes) {
    if (failed_ || !trust_.admits(from)) return;
    if (topic == Topic::jobs) {
      events_.on_job_message(from, std::move(bytes));
    } else if (topic == Topic::copies) {
      events_.on_copy_message(from, std::move(bytes));
    } else if (topic == Topic::desk) {
      events_.on_desk_message(from, std::move(bytes));
    } else if (topic == Topic::election) {
      const auto message = election::decode_message(bytes);
      if (message && presence_->admits(from, *message)) carry_out(election_.receive(EventLoop::now(), from, *message));
    } else if (auto message = unpack<wire::FleetMessageT>(bytes, "a fleet message"); message && topic == Topic::fleet) {
      take(from, *message);
    }
  }

  void take(NodeId from, wire::FleetMessageT& message) {
    if (message.reply) return requests_.take(from, std::move(*message.reply));
    if (!message.revocation.empty()) return take_revocation(message.revocation);
    if (message.request || !message.about.empty() || message.twin != 0) return desk_->take(from, message);
    monitor_->take(from, message);
  }

  void take_revocation(const Bytes& order) override {
    if (!trust_.take_revocation(order).value_or(false) || !store()) return;
    note_admissions();
    events_.on_change();
  }

  bool vet(const Record& offered) const {
    const Result<> vetted = trust_.vet(offered);
    if (!vetted) log_event("refused a cluster record: {}", vetted.error().message);
    return vetted.has_value();
  }

  void note_lost(NodeId peer) {
    if (peer == seen_coordinator_) {
      monitor_->repeat_heartbeats();
      presence_->check_soon();
      requests_.direct_to(seen_coordinator_);
    }
    events_.on_lost(peer);
  }

  void tick() {
    if (!failed_) carry_out(election_.tick(EventLoop::now()));
  }

  void carry_out(const election::Effects& effects) override {
    if (failed_) return;
    const bool record_changed = std::exchange(seen_stamp_, record().stamp) != record().stamp;
    if (record_changed) trust_.note_record();
    if (effects.store && !store()) return;
    if (record_changed) note_record();
    const bool coordinator_changed = note_coordinator();
    for (const election::Envelope& envelope : effects.send) send_election(envelope);
    desk_->release_replies();
    tick_alarm_.set(election_.next_tick());
    if (record_changed || coordinator_changed) events_.on_change();
  }

  bool store() {
    const Result<> stored = save_state(folder_, self_, election_.vote(), record(), trust_.standing());
    if (!stored) stop(stored.error());
    return stored.has_value();
  }

  void stop(Error reason) override {
    if (std::exchange(failed_, true)) return;
    seen_coordinator_.reset();
    requests_.direct_to(std::nullopt);
    events_.on_fatal(std::move(reason));
  }

  void note_record() {
    audit_.note_record(record());
    requests_.note_record(record().stamp);
    monitor_->note_members();
    note_admissions();
    if (election_.vote().abstains || record().members.at(self_).incarnation > trust_.standing().incarnation) {
      presence_->check_soon();
    }
  }

  void note_admissions() {
    admit();
    desk_->review_soon();
  }

  bool note_coordinator() {
    const std::optional<NodeId> leader = election_.leader();
    const std::optional<NodeId> former = std::exchange(seen_coordinator_, leader);
    if (std::exchange(seen_term_, term()) == term() && former == leader) return false;
    if (leader) {
      log_event("the coordinator is {}, in term {}", record().name_of(*leader), raw(term()));
    } else if (former) {
      log_event("{} is no longer the coordinator", record().name_of(*former));
    }
    desk_->begin_term();
    presence_->check_soon();
    monitor_->note_coordinator();
    requests_.direct_to(seen_coordinator_);
    return true;
  }

  void admit() {
    std::vector<Peer> peers;
    for (const auto& [id, member] : record().members) {
      if (id != self_ && trust_.admits(id))
        peers.push_back({id, member.key, member.dial_out_only ? "" : member.address});
    }
    std::vector<PublicKey> guests;
    const WallTime now = wall_time();
    WallTime next_expiry = now + std::chrono::days(1);
    for (const auto& [guest, invitation] : record().invitations) {
      if (!may_connect(invitation, record(), now)) continue;
      guests.push_back(guest);
      next_expiry = std::min(next_expiry, invitation.expires);
    }
    guest_alarm_.set(EventLoop::now() + (next_expiry - now));
    network_->admit(std::move(peers), std::move(guests));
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

  void ask(wire::RequestT request, Requests::Done done) override {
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
    election::Message message = envelope.message;
    presence_->mark(message);
    Bytes bytes = election::encode(message);
    const Lane lane = is_costly_to_lose ? reliable_lane(bytes) : Lane::lossy;
    if (bytes.size() <= kMaxMessageBytes) network_->send(envelope.to, Topic::election, lane, std::move(bytes), nullptr);
  }

  // A message to this node takes the same path as any other, and as late, so that no handler runs inside another.
  void send(NodeId to, const wire::FleetMessageT& message) override {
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
  Trust trust_;
  AuditLog audit_;
  bool failed_ = false;  // What is in memory is ahead of the disk, so nothing more may be said.

  RecordStamp seen_stamp_;
  Term seen_term_{};
  std::optional<NodeId> seen_coordinator_;

  std::unique_ptr<Network> network_;
  std::unique_ptr<Monitor> monitor_;
  Requests requests_;
  std::optional<RecordDesk> desk_;
  std::optional<Presence> presence_;
  std::vector<Bytes> inbox_;
  Alarm tick_alarm_;
  Alarm guest_alarm_;
  Alarm inbox_alarm_;
};

}  // namespace

Result<std::unique_ptr<Membership>> Membership::open(EventLoop& loop, const fs::path& folder, const Config& config,
                                                     MembershipEvents events) {
  GRIDFOLD_ASSIGN(election::MemberState state, load_state(folder));
  GRIDFOLD_ASSIGN(const KeyPair keys, load_keys(folder));
  GRIDFOLD_TRY(check_identity(folder, config, keys, state.record.members.at(state.self)));
  auto membership =
      std::make_unique<LiveMembership>(loop, folder, std::move(state), Signer(keys.secret_key), std::move(events));
  GRIDFOLD_TRY(membership->connect(loop, config, keys));
  return membership;
}

}  // namespace gridfold
