#include "coordinator/fleet/fleet.hpp"

#include <algorithm>
#include <utility>

namespace gridfold {
namespace {

// A longer gap between two judgements means that the coordinator was held up, and has yet to read its messages.
constexpr Duration kMaxJudgingGap = std::chrono::seconds(1);

}  // namespace

void Fleet::add_member(NodeId node, Instant now) { nodes_.try_emplace(node, Node{.heard = now, .judged = now}); }

void Fleet::take(NodeId from, const Heartbeat& heartbeat) {
  const auto found = nodes_.find(from);
  if (found == nodes_.end()) return;
  if (heartbeat.first) links_.forget(from);
  if (heartbeat.vitals) found->second.vitals = std::make_unique<const Vitals>(*heartbeat.vitals);
  for (const LinkMeasurement& link : heartbeat.links) {
    if (link.peer != from && nodes_.contains(link.peer)) links_.record(from, link);
  }
}

void Fleet::set_dialable(NodeId node, bool dialable) {
  if (dialable) {
    undialable_.erase(node);
  } else {
    undialable_.insert(node);
  }
}

bool Fleet::is_relayed(NodeId from, NodeId to) const {
  return from != to && undialable_.contains(from) && undialable_.contains(to);
}

LinkEstimate Fleet::link(NodeId from, NodeId to) const {
  if (!is_relayed(from, to)) return links_.estimate(from, to);
  const LinkEstimate in = links_.estimate(from, relay_);
  const LinkEstimate out = links_.estimate(relay_, to);
  return {in.round_trip + out.round_trip, std::min(in.rate, out.rate)};
}

bool Fleet::judge(NodeId node, std::optional<Instant> last_heard, Duration silence_limit, Instant now) {
  const auto found = nodes_.find(node);
  if (found == nodes_.end()) return false;
  Node& known = found->second;
  known.excused = now - std::exchange(known.judged, now) > kMaxJudgingGap && !known.excused;
  known.heard = std::max(known.heard, last_heard.value_or(known.heard));
  const bool is_heard = now < known.heard + silence_limit;
  const bool is_exhausted = known.vitals && known.vitals->allowance && known.vitals->allowance->exhausted;
  const bool up = !is_exhausted && (is_heard || (known.up && known.excused));
  return std::exchange(known.up, up) != up;
}

bool Fleet::is_up(NodeId node) const {
  const auto found = nodes_.find(node);
  return found != nodes_.end() && found->second.up;
}

std::optional<Instant> Fleet::last_heard(NodeId node) const {
  const auto found = nodes_.find(node);
  return found != nodes_.end() ? std::optional(found->second.heard) : std::nullopt;
}

const Vitals* Fleet::vitals(NodeId node) const {
  const auto found = nodes_.find(node);
  return found != nodes_.end() ? found->second.vitals.get() : nullptr;
}

}  // namespace gridfold
