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
  if (heartbeat.vitals) found->second.vitals = heartbeat.vitals;
  for (const LinkMeasurement& link : heartbeat.links) {
    if (link.peer != from && nodes_.contains(link.peer)) links_.record(from, link);
  }
}

bool Fleet::judge(NodeId node, std::optional<Instant> last_heard, Duration silence_limit, Instant now) {
  const auto found = nodes_.find(node);
  if (found == nodes_.end()) return false;
  Node& known = found->second;
  known.excused = now - std::exchange(known.judged, now) > kMaxJudgingGap && !known.excused;
  known.heard = std::max(known.heard, last_heard.value_or(known.heard));
  const bool is_heard = now < known.heard + silence_limit;
  const bool up = is_heard || (known.up && known.excused);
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
  if (found == nodes_.end()) return nullptr;
  const std::optional<Vitals>& vitals = found->second.vitals;
  return vitals ? &*vitals : nullptr;
}

}  // namespace gridfold
