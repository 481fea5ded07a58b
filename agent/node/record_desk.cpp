#include "agent/node/record_desk.hpp"

#include <algorithm>
#include <utility>

#include "agent/node/log.hpp"
#include "agent/node/registrar.hpp"
#include "agent/node/replies.hpp"
#include "agent/node/self_report.hpp"
#include "agent/node/standing/roll.hpp"
#include "agent/node/token.hpp"

namespace gridfold {
namespace {

constexpr Duration kReviewGap = std::chrono::seconds(5);
constexpr Duration kTwinGone = std::chrono::minutes(5);  // Twins that both run displace each other far more often.
constexpr std::size_t kMaxWaitingRequests = 64;          // Each is about a voter; one more is dropped, and times out.

}  // namespace

RecordDesk::RecordDesk(EventLoop& loop, Seat& seat, const Monitor& monitor)
    : seat_(seat), monitor_(monitor), alarm_(loop, [this] { review(); }) {}

void RecordDesk::take(NodeId from, const wire::FleetMessageT& message) {
  if (!seat_.election().leads()) return;  // The sender will hear of the new coordinator, and ask there.
  if (message.request) return serve({from, *message.request, EventLoop::now()});
  if (!message.about.empty()) return take_report(from, message.about);
  take_sighting(from, NodeId{message.twin});
}

void RecordDesk::release_replies() {
  for (HeldReply& held : std::exchange(held_replies_, {})) {
    if (held.stamp > seat_.election().committed()) {
      held_replies_.push_back(std::move(held));
      continue;
    }
    wire::FleetMessageT message;
    message.reply = std::make_unique<wire::ReplyT>(std::move(held.reply));
    seat_.send(held.to, message);
  }
}

void RecordDesk::review_soon() {
  if (seat_.election().leads()) alarm_.set(EventLoop::now());
}

void RecordDesk::begin_term() {
  waiting_.clear();
  held_replies_.clear();
  sightings_.clear();
  succession_ = {};
  review_soon();
}

void RecordDesk::serve(Waiting asking) {
  const wire::RequestT& request = asking.request;
  Result<Ruling> ruling = rule_on(request, {seat_.trust(), monitor_.fleet(), asking.from, wall_time()});
  if (ruling && ruling->once_no_voter) {
    const bool is_leaving = request.kind == wire::RequestKind::remove;  // A restored voter abstains by itself.
    if (waiting_.size() < kMaxWaitingRequests) waiting_.push_back(std::move(asking));
    if (is_leaving) seat_.carry_out(seat_.election().dismiss(EventLoop::now(), *ruling->once_no_voter));
    return;
  }
  const Result<> done = ruling.and_then(
      [this](Ruling& granted) { return granted.change ? propose(std::move(*granted.change)) : Result<>(); });
  wire::ReplyT reply = done ? reply_to(request, asking.from, record()) : as_reply(Failure(done.error()));
  reply.id = request.id;
  reply.record_term = raw(record().stamp.term);
  reply.record_version = record().stamp.version;
  const bool is_status = request.kind == wire::RequestKind::status;
  if (is_status) put_page(request.terse ? monitor_.terse_statuses() : monitor_.statuses(), request.from_node, reply);
  if (request.kind == wire::RequestKind::call_roll) {
    reply.definition = standing::answer_roll_call(request.definition, asking.from, record(), monitor_);
  }
  if (request.kind == wire::RequestKind::invite) reply.hosts = choose_hosts(seat_.trust().self(), record(), monitor_);
  held_replies_.push_back({is_status ? RecordStamp{} : record().stamp, asking.from, std::move(reply)});
  release_replies();
}

// A record that the others would refuse would stop the cluster, so a change of members is vetted here first.
Result<> RecordDesk::propose(Change change) {
  if (!change.put.former.empty() || change.put.last_id() > record().last_id()) {
    Record next = record();
    change.put.stamp = next.stamp;
    apply_change(next, change);
    GRIDFOLD_TRY(seat_.trust().vet(next));
  }
  seat_.carry_out(seat_.election().propose(EventLoop::now(), std::move(change)));
  return {};
}

void RecordDesk::update(NodeId id, const Member& member) {
  if (member != record().members.at(id)) std::ignore = propose({.put = {.members = {{id, member}}}});
}

void RecordDesk::take_report(NodeId from, ByteView about) {
  const Member& recorded = record().members.at(from);
  const Result<Member> said = election::decode_member(about);
  // Twins would rewrite the address in turn.
  if (!said || said->incarnation < recorded.incarnation || recorded.cloned) return;
  Member running = recorded;
  running.incarnation = said->incarnation;
  const Result<Member> member = with_report(std::move(running), *said);
  if (!member) return;
  if (member->address != recorded.address) log_event("{} has moved to {}", member->name, member->address);
  update(from, *member);
}

// The coordinator sees every other node's twin itself, so it takes a member's word only about its own.
void RecordDesk::take_sighting(NodeId from, NodeId twin) {
  const NodeId self = seat_.trust().self();
  if ((from != self && twin != self) || !record().members.contains(twin)) return;
  sightings_[twin] = EventLoop::now();
  Member member = record().members.at(twin);
  member.cloned = true;
  update(twin, member);
}

void RecordDesk::review() {
  if (!seat_.election().leads()) return;
  alarm_.set(EventLoop::now() + kReviewGap);
  if (std::optional<Change> change = evictions(seat_.trust())) {
    if (const Result<> done = propose(std::move(*change)); !done) log_event("cannot evict: {}", done.error().message);
  }
  for (Waiting& asking : std::exchange(waiting_, {})) {
    const bool is_awaited = EventLoop::now() < asking.asked + kMaxReplyTime && seat_.trust().admits(asking.from);
    if (is_awaited) serve(std::move(asking));
  }
  review_clones();
  review_lead();
}

void RecordDesk::review_clones() {
  const Instant now = EventLoop::now();
  for (const auto& [id, recorded] : record().members) {
    if (!recorded.cloned || now < sightings_.try_emplace(id, now).first->second + kTwinGone) continue;
    log_event("{} runs on one machine again", recorded.name);
    Member member = recorded;
    member.cloned = false;
    return update(id, member);
  }
}

void RecordDesk::review_lead() {
  std::set<NodeId> up = record().voters;
  std::erase_if(up, [this](NodeId voter) { return !seat_.trust().admits(voter) || !monitor_.hears(voter); });
  const auto round_trip = [this](NodeId from, NodeId to) { return monitor_.fleet().link(from, to).round_trip; };
  const auto heir = succession_.observe(EventLoop::now(), seat_.trust().self(), up, record().voters.size(), round_trip);
  if (heir) seat_.carry_out(seat_.election().hand_over(EventLoop::now(), *heir));
}

}  // namespace gridfold
