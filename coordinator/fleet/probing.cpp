#include "coordinator/fleet/probing.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace gridfold {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kFullMeshNodes = 8;  // Among the first so many, every pair is measured.

// A later node's partners are this many places before it. Joins so never change a pairing, and the triangles let the
// delays of single nodes be told apart.
constexpr std::array<std::size_t, 4> kPartnerDistances{1, 2, 3, 5};

constexpr Duration kMaxTurn = 30s;  // A turn whose end was never reported must not block the others for good.
constexpr Duration kFirstRetryGap = 2s;
constexpr Duration kRefreshGap = 24h;  // Real transfers keep the links that matter fresh in between.

Duration time_to_earn(std::uint64_t bytes) {
  return from_seconds(to_seconds(24h) * static_cast<double>(bytes) / kProbeBytesPerDay);
}

// A metered link is measured only by real transfers.
bool is_ready(const Fleet& fleet, NodeId node) {
  const Vitals* vitals = fleet.vitals(node);
  return fleet.is_up(node) && vitals != nullptr && !vitals->allowance;
}

}  // namespace

void ProbeTurns::add_member(NodeId node) {
  if (!members_.empty() && node <= members_.back()) return;
  const std::size_t earlier = members_.size();
  for (std::size_t distance = 1; distance <= std::min(earlier, kFullMeshNodes); ++distance) {
    if (earlier >= kFullMeshNodes && std::ranges::count(kPartnerDistances, distance) == 0) continue;
    add_pair(node, members_[earlier - distance]);
  }
  members_.push_back(node);
}

void ProbeTurns::add_pair(NodeId first, NodeId second) {
  if (!paired_.insert(std::minmax(first, second)).second) return;
  pairs_.push_back({.turn = {first, second}});
  pairs_.push_back({.turn = {second, first}});
}

// A rate that appears, by a probe or a transfer, puts the pair off. One lost in a restart brings it forward.
bool ProbeTurns::is_due(Pair& pair, const Fleet& fleet, Instant now) {
  const LinkMeasurement* link = fleet.links().measured(pair.turn.from, pair.turn.to);
  const bool has_rate = link != nullptr && link->rate;
  if (std::exchange(pair.had_rate, has_rate) != has_rate) {
    pair.due = has_rate ? now + kRefreshGap : now;
    pair.retry_gap = {};
  }
  return now >= pair.due && is_ready(fleet, pair.turn.from) && is_ready(fleet, pair.turn.to) &&
         !fleet.is_relayed(pair.turn.from, pair.turn.to);
}

std::vector<ProbeTurn> ProbeTurns::start(const Fleet& fleet, Instant now) {
  std::erase_if(open_, [&](const auto& open) {
    return now >= open.second || !fleet.is_up(open.first.from) || !fleet.is_up(open.first.to);
  });
  std::map<NodeId, NodeId> partners;
  const auto engage = [&](ProbeTurn turn) {
    partners[turn.from] = turn.to;
    partners[turn.to] = turn.from;
  };
  const auto is_free = [&](ProbeTurn turn) {
    const auto partner = partners.find(turn.from);
    return partner == partners.end() ? !partners.contains(turn.to)
                                     : partner->second == turn.to && !open_.contains(turn);
  };
  for (const auto& [turn, limit] : open_) engage(turn);
  std::vector<ProbeTurn> turns;
  for (Pair& pair : pairs_) {
    if (!is_due(pair, fleet, now) || !is_free(pair.turn)) continue;
    pair.retry_gap = std::clamp(2 * pair.retry_gap, kFirstRetryGap, kRefreshGap);
    pair.due = now + (pair.had_rate ? kRefreshGap : pair.retry_gap);
    engage(pair.turn);
    open_[pair.turn] = now + kMaxTurn;
    turns.push_back(pair.turn);
  }
  return turns;
}

void ProbeTurns::end(ProbeTurn turn) { open_.erase(turn); }

bool ProbeBudget::allows_probe(Instant now) const {
  return paid_off_ <= now + time_to_earn(kProbeBytesAtStart - kMaxProbeBytes);
}

void ProbeBudget::spend(std::uint64_t bytes, Instant now) {
  paid_off_ = std::max(paid_off_, now) + time_to_earn(bytes);
}

}  // namespace gridfold
