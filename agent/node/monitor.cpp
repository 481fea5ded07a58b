#include "agent/node/monitor.hpp"

#include <cmath>
#include <utility>

#include "agent/node/log.hpp"
#include "agent/node/token.hpp"

namespace gridfold {
namespace {

using namespace std::chrono_literals;

constexpr Duration kCoordinatorPollGap = 200ms;  // Adds to the time that it takes to miss a node.
constexpr Duration kMemberPollGap = 500ms;       // Bounds the rate of heartbeats from a node that keeps changing.
constexpr double kOriginSlack = 0.6;             // Over half a second, so that rounding never flaps.

// A metered node tells of changes only so often, or once other traffic has made a heartbeat cheap beside it.
constexpr Duration kMeteredHeartbeatGap = 30min;
constexpr std::uint64_t kMeteredHeartbeatBytes = 100'000;

// When the monotonic clock read zero, in seconds since 1970. It changes only when the wall clock is stepped.
double clock_origin() {
  return to_seconds(std::chrono::system_clock::now().time_since_epoch() - EventLoop::now().time_since_epoch());
}

}  // namespace

Monitor::Monitor(EventLoop& loop, NodeId self, const std::filesystem::path& folder, Config config,
                 const election::Election& election, Network& network, MonitorEvents events)
    : self_(self),
      config_(std::move(config)),
      election_(election),
      network_(network),
      events_(std::move(events)),
      reach_(election, network, events_.on_undialable),
      alarm_(loop, [this] { poll(); }) {
  if (config_.monthly_mb != 0) meter_.emplace(folder, config_, wall_time());
  note_coordinator();
}

void Monitor::note_members() {
  const Instant now = EventLoop::now();
  for (const auto& [id, member] : election_.record().members) {
    fleet_.add_member(id, now);
    if (election_.leads() && member.stores()) turns_.add_member(id);
  }
}

void Monitor::note_coordinator() {
  fleet_ = {};
  turns_ = {};
  fleet_.set_relay(self_);
  reach_.note_coordinator();
  note_members();
  repeat_heartbeats();
}

void Monitor::repeat_heartbeats() {
  heartbeats_ = {};
  heartbeat_due_ = {};
  alarm_.set(EventLoop::now());
}

void Monitor::take(NodeId from, const wire::FleetMessageT& message) {
  if (message.probe_turn != 0 && from == election_.leader()) probe(NodeId{message.probe_turn});
  if (!election_.leads()) return;
  if (message.heartbeat) fleet_.take(from, from_wire(*message.heartbeat));
  if (message.heartbeat && message.heartbeat->first) reach_.note_restart(from);
  if (message.probe_ended != 0) {
    turns_.end({from, NodeId{message.probe_ended}});
    hand_out_turns();
  }
}

std::optional<Allowance> Monitor::allowance() const {
  return meter_ ? std::optional(meter_->allowance()) : std::nullopt;
}

// A quiet member's silence says little, so a connection that fails says that it is down.
bool Monitor::is_failing(NodeId member) const {
  return election_.record().is_quiet(member) && network_.is_failing(member);
}

bool Monitor::hears(NodeId member) const {
  if (member == self_) return true;
  const std::optional<Instant> heard = network_.last_heard(member);
  return heard && !is_failing(member) && EventLoop::now() < *heard + election_.silence_limit(member);
}

// The links keep comparing the monotonic clocks, so this follows a drift at no cost in traffic.
std::optional<double> Monitor::clock_ahead(NodeId member) const {
  if (member == self_) return 0;
  const Vitals* vitals = fleet_.vitals(member);
  const std::optional<Duration> monotonic = network_.clock_ahead(member);
  if (vitals == nullptr || !monotonic || !hears(member)) return std::nullopt;
  return std::round(static_cast<double>(vitals->clock_origin) + to_seconds(*monotonic) - clock_origin()) + 0.0;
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
    status.address = member.dial_out_only ? "" : member.address;
    status.link_fault = reach_.fault_of(id);
    status.clock_ahead = clock_ahead(id);
    status.up = hears(id);
    status.voter = election_.is_settled_voter(id);
    status.heard = std::make_unique<wire::HeartbeatT>(to_wire(heard));
  }
  return statuses;
}

std::vector<wire::MemberStatusT> Monitor::terse_statuses() const {
  std::vector<wire::MemberStatusT> statuses;
  for (const auto& [id, member] : election_.record().members) {
    const Vitals* vitals = fleet_.vitals(id);
    wire::MemberStatusT& status = statuses.emplace_back();
    status.id = raw(id);
    status.up = hears(id) && !(vitals != nullptr && vitals->allowance.value_or(Allowance{}).exhausted);
  }
  return statuses;
}

void Monitor::poll() {
  alarm_.set(EventLoop::now() + (election_.leads() ? kCoordinatorPollGap : kMemberPollGap));
  if (meter_) meter_->update(network_.billed_bytes(), wall_time());
  if (is_heartbeat_due()) send_heartbeat();
  reach_.poll();
  if (const auto leader = election_.leader(); meter_ && leader && network_.is_failing(*leader))
    events_.on_coordinator_failing();
  if (!election_.leads()) return;
  judge_members();
  hand_out_turns();
}

bool Monitor::is_heartbeat_due() const {
  if (!meter_ || election_.leads() || EventLoop::now() >= heartbeat_due_) return true;
  const Allowance& now = meter_->allowance();
  return now.exhausted != told_allowance_.exhausted ||
         now.spent_bytes > told_allowance_.spent_bytes + kMeteredHeartbeatBytes;
}

void Monitor::send_heartbeat() {
  Vitals vitals = events_.vitals();
  vitals.allowance = allowance();
  if (std::abs(clock_origin() - static_cast<double>(told_origin_)) > kOriginSlack)
    told_origin_ = std::llround(clock_origin());
  vitals.clock_origin = told_origin_;
  told_allowance_ = vitals.allowance.value_or(Allowance{});
  heartbeat_due_ = EventLoop::now() + kMeteredHeartbeatGap;
  const std::optional<Heartbeat> heartbeat = heartbeats_.next(std::move(vitals), network_.measurements());
  if (!heartbeat) return;
  fleet_.take(self_, *heartbeat);
  if (election_.leads()) return;
  wire::FleetMessageT message;
  message.heartbeat = std::make_unique<wire::HeartbeatT>(to_wire(*heartbeat));
  tell_coordinator(message);
}

void Monitor::judge_members() {
  const Instant now = EventLoop::now();
  bool changed = false;
  for (const auto& [id, member] : election_.record().members) {
    if (id == self_) continue;
    const bool dialable = reach_.is_dialable(id);
    fleet_.set_dialable(id, dialable);
    if (!dialable) turns_.add_pair(id, self_);
    // Either of two twins has only part of the node's readings.
    const Duration limit = is_failing(id) || member.cloned ? 0s : election_.silence_limit(id);
    if (!fleet_.judge(id, network_.last_heard(id), limit, now)) continue;
    log_event("{} is {}", member.name,
              fleet_.is_up(id)              ? "up"
              : hears(id) && !member.cloned ? "at its cap on traffic"
                                            : "down");
    changed = true;
  }
  // Else one that was removed while up would stay so, with its jobs' stages and its probe turns.
  for (const auto& [id, former] : election_.record().former) changed |= fleet_.judge(id, std::nullopt, 0s, now);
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
