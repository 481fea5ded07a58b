#include "agent/standing/claims.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

namespace gridfold::standing {

Claims::Claims(std::vector<Claim> all) {
  std::ranges::sort(all, {}, [](const Claim& claim) { return std::tie(claim.serial, claim.node); });
  for (Claim& claim : all) {
    if (claim.first < claim.end && claim.serial < std::numeric_limits<std::int64_t>::max()) overlay(std::move(claim));
  }
}

const Claim* Claims::at(std::int64_t point) const {
  const auto after = winners_.upper_bound(point);
  if (after == winners_.begin()) return nullptr;
  const Claim& claim = std::prev(after)->second;
  return point < claim.end ? &claim : nullptr;
}

std::int64_t Claims::serial_for(const std::string& node, std::int64_t period, std::int64_t clock) const {
  const Claim* held = at(period);
  if (held != nullptr && held->node == node) return held->serial;
  for (const Claim* beside : {at(period - 1), at(period + 1)}) {
    const bool is_own = beside != nullptr && beside->node == node;
    if (is_own && (held == nullptr || beside->serial > held->serial)) return beside->serial;
  }
  return std::max(highest_ + 1, clock);
}

void Claims::overlay(Claim claim) {
  highest_ = std::max(highest_, claim.serial);
  const auto is_same = [&claim](const Claim* other) {
    return other != nullptr && other->node == claim.node && other->serial == claim.serial;
  };
  if (const Claim* before = at(claim.first - 1); is_same(before)) claim.first = before->first;
  if (const Claim* after = at(claim.end); is_same(after)) claim.end = after->end;
  for (const std::int64_t edge : {claim.first, claim.end}) {
    const Claim* cut = at(edge);
    if (cut == nullptr || cut->first == edge) continue;
    winners_[edge] = {cut->node, cut->serial, edge, cut->end};
    winners_.at(cut->first).end = edge;
  }
  winners_.erase(winners_.lower_bound(claim.first), winners_.lower_bound(claim.end));
  winners_.emplace(std::int64_t{claim.first}, std::move(claim));
}

}  // namespace gridfold::standing
