#include "agent/node/presence.hpp"

#include <algorithm>
#include <random>
#include <utility>

#include "agent/node/log.hpp"
#include "agent/node/self_report.hpp"
#include "agent/node/token.hpp"

namespace gridfold {
namespace {

constexpr Duration kPresenceCheckGap = std::chrono::seconds(5);  // A machine may get a new address at any time.

bool is_restored(const election::Standing& standing) { return standing.restored_from != WallTime{}; }

}  // namespace

Presence::Presence(EventLoop& loop, Seat& seat, Config config, std::function<Vitals()> vitals)
    : seat_(seat),
      config_(std::move(config)),
      vitals_(std::move(vitals)),
      run_(std::random_device{}()),
      started_(wall_time()),
      alarm_(loop, [this] { check(); }) {
  const Trust& trust = seat_.trust();
  if (seat_.election().vote().abstains && trust.record().voters == std::set{trust.self()}) {
    log_event("this node was the only voter when it was backed up; if no other coordinates, run gridfold recover");
  }
  check_soon();
}

void Presence::mark(election::Message& outgoing) const {
  outgoing.incarnation = seat_.trust().standing().incarnation;
  outgoing.run = run_;
}

bool Presence::admits(NodeId from, const election::Message& message) {
  const Member& sender = seat_.trust().record().members.at(from);
  if (message.incarnation < sender.incarnation && !message.abstains) {
    return std::holds_alternative<election::Seek>(message.body) ||
           std::holds_alternative<election::Fetch>(message.body);
  }
  const std::optional<NodeId> coordinator = seat_.election().leader();
  if (twins_.observe(from, message.run, EventLoop::now()) && coordinator) {
    log_event("{} runs on two machines", sender.name);
    wire::FleetMessageT sighting;
    sighting.twin = raw(from);
    seat_.send(*coordinator, sighting);
  }
  return true;
}

void Presence::check_soon() { alarm_.set(EventLoop::now()); }

void Presence::check() {
  alarm_.set(EventLoop::now() + kPresenceCheckGap);
  Trust& trust = seat_.trust();
  const Member recorded = trust.record().members.at(trust.self());
  if (is_restored(trust.standing())) return rejoin(recorded);
  if (recorded.incarnation > trust.standing().incarnation) {
    return seat_.stop(
        {Errc::conflict,
         fmt::format(
             "{} has been restored from a backup on another machine, which has "
             "taken its place; to export the readings that only this copy has, delete its node.key and cluster.state",
             recorded.name)});
  }
  const std::optional<NodeId> coordinator = seat_.election().leader();
  if (!coordinator) return;
  report(*coordinator, recorded);
  for (const auto& [id, order] : trust.unrecorded_revocations()) {
    wire::FleetMessageT message;
    message.revocation = order;
    seat_.send(*coordinator, message);
  }
}

// A node that has moved cannot be dialled, but it dials the voters and is answered on those connections.
void Presence::report(NodeId coordinator, const Member& recorded) {
  Member about = describe_self(recorded, config_, vitals_().holdings);
  about.incarnation = seat_.trust().standing().incarnation;
  if (about == recorded) return;
  wire::FleetMessageT message;
  message.about = election::encode_member(seat_.trust().signer().attested(std::move(about)));
  seat_.send(coordinator, message);
}

// The coordinator answers once the node votes no more. Only with that record in hand may it count in majorities again.
void Presence::rejoin(const Member& recorded) {
  election::Standing& standing = seat_.trust().standing();
  if (granted_incarnation_ && recorded.incarnation >= *granted_incarnation_) {
    log_event("back from a backup, as incarnation {}", *granted_incarnation_);
    standing.incarnation = *granted_incarnation_;
    standing.restored_from = {};
    seat_.carry_out(seat_.election().end_abstention(EventLoop::now()));
    return check_soon();
  }
  if (granted_incarnation_ || !seat_.election().leader() || std::exchange(is_asking_, true)) return;
  Member about = describe_self(recorded, config_, {});
  about.incarnation = std::max(recorded.incarnation, standing.incarnation) + 1;
  about.gap = {standing.restored_from, started_};
  about = seat_.trust().signer().attested(std::move(about));
  seat_.ask({.kind = wire::RequestKind::reincarnate, .about = election::encode_member(about)},
            [this](const Result<wire::ReplyT>& reply) {
              is_asking_ = false;
              if (!reply) return;
              granted_incarnation_ = reply->incarnation;
              check_soon();
            });
}

}  // namespace gridfold
