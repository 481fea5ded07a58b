#include "agent/node/reachability.hpp"

#include <utility>

#include "agent/node/log.hpp"

namespace gridfold {
namespace {

constexpr Duration kRecheckGap = std::chrono::hours(1);  // Of an address that failed; a firewall may have been opened.
constexpr Duration kTimeToCorrect = std::chrono::seconds(10);  // A member that has moved reports it within this.
constexpr int kChecksPerPoll = 8;  // So that a fleet that returns at once is not all dialled at once.
static_assert(kRecheckGap + kTimeToCorrect < election::kDismissal, "a member that stays undialable never votes");

}  // namespace

// Every member keeps a connection to the coordinator, so that is the relay. A new coordinator uses its predecessor,
// until the quiet members that are still connected there have come over.
void Reachability::note_coordinator() {
  checks_.clear();
  predecessor_until_ = election_.leads() ? EventLoop::now() + election::kMeteredPatience : kNever;
  if (election_.leader() && !election_.leads()) network_.set_relay(election_.leader());
}

void Reachability::poll() {
  if (!election_.leads()) return;
  const Instant now = EventLoop::now();
  if (now >= predecessor_until_) network_.set_relay(std::nullopt);
  int new_checks = 0;
  for (const auto& [id, member] : election_.record().members) {
    if (member.dial_out_only || !network_.is_connected(id)) {
      checks_.erase(id);
      continue;
    }
    if (!checks_.contains(id) && ++new_checks > kChecksPerPoll) continue;
    if (newly_fails(id, member, now)) {
      log_event("{} {}", member.name, fault_of(id));
      return on_undialable_(id);  // It may change the record.
    }
  }
}

bool Reachability::newly_fails(NodeId id, const Member& member, Instant now) {
  Check& last = checks_[id];
  if (last.address != member.address || (last.failed && now >= last.made + kRecheckGap)) {
    if (network_.check_address(id)) last = {member.address, now};
    return false;
  }
  if (now < last.made + kTimeToCorrect) return false;
  const bool had_failed = std::exchange(last.failed, network_.dial_failure(id).has_value());
  return last.failed && !had_failed;
}

bool Reachability::is_dialable(NodeId member) const {
  const auto last = checks_.find(member);
  return !election_.record().members.at(member).dial_out_only && (last == checks_.end() || !last->second.failed);
}

std::string Reachability::fault_of(NodeId member) const {
  const Member& about = election_.record().members.at(member);
  if (about.dial_out_only) return "";
  if (!is_dialable(member)) {
    return fmt::format(
        "cannot be dialled at {}; in its gridfold.toml set advertise to an address that works, or, behind NAT, "
        "dial_out_only = true",
        about.address);
  }
  if (network_.is_connected(member) || network_.dial_failure(member) != DialFailure::stranger) return "";
  return fmt::format(
      "something at {} takes calls but lacks this node's key; look for another agent or program on that port",
      about.address);
}

}  // namespace gridfold
