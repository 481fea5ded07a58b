#include "agent/node/monitor.hpp"

#include <utility>

#include "agent/node/addresses.hpp"
#include "agent/node/log.hpp"
#include "coordinator/election/codec.hpp"

namespace gridfold {
namespace {

using namespace std::chrono_literals;

constexpr Duration kCoordinatorPollGap = 200ms;  // Adds to the time that it takes to miss a node.
constexpr Duration kMemberPollGap = 500ms;       // Bounds the rate of heartbeats from a node that keeps changing.
constexpr Duration kAddressCheckGap = 5s;        // A machine may get its address late, or a new one at any time.

}  // namespace

Monitor::Monitor(EventLoop& loop, NodeId self, Config config, const election::Election& election, Network& network,
                 MonitorEvents events)
    : self_(self),
      config_(std::move(config)),
      election_(election),
      network_(network),
      events_(std::move(events)),
      alarm_(loop, [this] { poll(); }) {
  note_coordinator();
}

void Monitor::note_members() {
  const Instant now = EventLoop::now();
  for (const auto& [id, member] : election_.record().members) {
    fleet_.add_member(id, now);
    if (election_.leads()) turns_.add_member(id);
  }
}

void Monitor::note_coordinator() {
  fleet_ = {};
  turns_ = {};
  note_members();
  repeat_heartbeats();
}

void Monitor::repeat_heartbeats() {
  heartbeats_ = {};
  address_check_due_ = {};
  alarm_.set(EventLoop::now());
}

void Monitor::take(NodeId from, const wire::FleetMessageT& message) {
  if (message.probe_turn != 0 && from == election_.leader()) probe(NodeId{message.probe_turn});
  if (!election_.leads()) return;
  if (message.heartbeat) fleet_.take(from, from_wire(*message.heartbeat));
  if (message.probe_ended != 0) {
    turns_.end({from, NodeId{message.probe_ended}});
    hand_out_turns();
  }
}

bool Monitor::hears(NodeId member) const {
  if (member == self_) return true;
  const std::optional<Instant> heard = network_.last_heard(member);
  return heard && EventLoop::now() < *heard + election_.silence_limit(member);
}

std::vector<wire::MemberStatusT> Monitor::statuses() const {
  std::vector<wire::MemberStatusT> statuses;
  for (const auto& [id, member] : election_.record().members) {
    const auto links = fleet_.links().measured_by(id);
    Heartbeat heard{.links = {links.begin(), links.end()}};
    if (const Vitals* vitals = fleet_.vitals(id)) heard.vitals = *vitals;
    wire::MemberStatusT& status = statuses.emplace_back();
    status.id = raw(id);
    status.name = member.name;
    status.address = member.address;
    status.up = hears(id);
    status.voter = election_.is_settled_voter(id);
    status.heard = std::make_unique<wire::HeartbeatT>(to_wire(heard));
  }
  return statuses;
}

void Monitor::poll() {
  alarm_.set(EventLoop::now() + (election_.leads() ? kCoordinatorPollGap : kMemberPollGap));
  send_heartbeat();
  check_address();
  if (!election_.leads()) return;
  judge_members();
  hand_out_turns();
}

void Monitor::send_heartbeat() {
  const std::optional<Heartbeat> heartbeat = heartbeats_.next(events_.vitals(), network_.measurements());
  if (!heartbeat) return;
  fleet_.take(self_, *heartbeat);
  if (election_.leads()) return;
  wire::FleetMessageT message;
  message.heartbeat = std::make_unique<wire::HeartbeatT>(to_wire(*heartbeat));
  tell_coordinator(message);
}

// A node that has moved cannot be dialled, but it dials the voters and is answered on those connections.
void Monitor::check_address() {
  if (EventLoop::now() < address_check_due_) return;
  address_check_due_ = EventLoop::now() + kAddressCheckGap;
  const Member& recorded = election_.record().members.at(self_);
  Member about = recorded;
  about.address = advertised_address(config_, recorded.address);
  about.site = config_.site;
  if (about == recorded) return;
  wire::FleetMessageT message;
  message.about = election::encode_member(about);
  tell_coordinator(message);
}

void Monitor::judge_members() {
  const Instant now = EventLoop::now();
  bool changed = false;
  for (const auto& [id, member] : election_.record().members) {
    if (id == self_ || !fleet_.judge(id, network_.last_heard(id), election_.silence_limit(id), now)) continue;
    log_event("{} is {}", member.name, fleet_.is_up(id) ? "up" : "down");
    changed = true;
  }
  if (changed) events_.on_liveness_change();
}

void Monitor::hand_out_turns() {
  for (const ProbeTurn turn : turns_.start(fleet_, EventLoop::now())) {
    wire::FleetMessageT message;
    message.probe_turn = raw(turn.to);
    events_.send(turn.from, message);
  }
}

void Monitor::probe(NodeId peer) {
  const bool is_peer = peer != self_ && election_.record().members.contains(peer);
  if (!is_peer || probing_ || !budget_.allows_probe(EventLoop::now())) return end_turn(peer);
  probing_ = true;
  network_.probe(peer, kMaxProbeBytes, [this, peer](std::uint64_t spent) {
    probing_ = false;
    budget_.spend(spent, EventLoop::now());
    send_heartbeat();
    end_turn(peer);
  });
}

void Monitor::end_turn(NodeId peer) {
  wire::FleetMessageT message;
  message.probe_ended = raw(peer);
  tell_coordinator(message);
}

void Monitor::tell_coordinator(const wire::FleetMessageT& message) {
  if (const auto coordinator = election_.leader()) events_.send(*coordinator, message);
}

}  // namespace gridfold
