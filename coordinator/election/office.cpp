#include "coordinator/election/office.hpp"

#include <algorithm>
#include <functional>

namespace gridfold::election {
namespace {

using namespace std::chrono_literals;

constexpr int kBeatsPerPatience = 4;      // So that two beats in a row may be lost.
constexpr Duration kMaxBeatGap = 2s;      // So that a link that has recovered is soon known to be fast.
constexpr Duration kMinNewsGap = 100ms;   // Members that do not vote take a burst of changes in batches.
constexpr Duration kBeatRounding = 50ms;  // Beats due this soon leave together, which bounds wake-ups in a large fleet.

}  // namespace

void Office::note_change(Instant now) {
  for (const auto& [id, member] : record_.members) {
    if (id == self_) continue;
    followers_.try_emplace(id);
    hurry(id, now);
  }
}

void Office::hurry(NodeId member, Instant now) {
  const auto found = followers_.find(member);
  if (found == followers_.end()) return;
  Follower& follower = found->second;
  const Instant soonest = record_.voters.contains(member) ? now : std::max(now, follower.beaten + kMinNewsGap);
  follower.beat_due = std::min(follower.beat_due, soonest);
  next_beat_ = std::min(next_beat_, follower.beat_due);
}

void Office::note_ack(NodeId from, RecordStamp held, const Ack& ack, Instant now) {
  const auto found = followers_.find(from);
  if (found == followers_.end() || held > record_.stamp) return;
  Follower& follower = found->second;
  follower.heard = now;
  follower.held = std::max(follower.held, held);
  if (ack.beat_sent) {
    follower.pace.observe(*ack.beat_sent, now);
  } else if (follower.held < record_.stamp) {
    hurry(from, now);  // The record changed again while its update travelled.
  }
}

std::vector<std::pair<NodeId, Beat>> Office::take_due_beats(Instant now) {
  std::vector<std::pair<NodeId, Beat>> beats;
  if (now < next_beat_) return beats;
  next_beat_ = kNever;
  for (auto& [id, follower] : followers_) {
    if (follower.beat_due <= now + kBeatRounding) {
      const Duration patience = follower.pace.patience(record_.voters.contains(id) ? kVoterPatience : kMemberPatience);
      beats.emplace_back(id, Beat{now, patience});
      follower.beaten = now;
      follower.beat_due = now + std::min(patience / kBeatsPerPatience, kMaxBeatGap);
    }
    next_beat_ = std::min(next_beat_, follower.beat_due);
  }
  return beats;
}

std::optional<RecordStamp> Office::held_by_majority() const {
  std::vector<RecordStamp> held{record_.stamp};
  for (const NodeId voter : record_.voters) {
    if (const auto found = followers_.find(voter); found != followers_.end()) held.push_back(found->second.held);
  }
  if (!record_.is_majority(held.size())) return std::nullopt;
  std::ranges::sort(held, std::greater{});
  const RecordStamp stamp = held[record_.voters.size() / 2];
  // Copies of an earlier term's state prove nothing: a rival with a later stamp could still win, and replace them.
  return stamp.term == record_.stamp.term ? std::optional(stamp) : std::nullopt;
}

bool Office::hears_majority(Instant now) const {
  const auto is_heard = [&](NodeId voter) {
    const auto found = followers_.find(voter);
    if (found == followers_.end()) return voter == self_;
    return now < std::max(found->second.heard, presumed_heard_) + 2 * found->second.pace.patience(kVoterPatience);
  };
  return record_.is_majority(static_cast<std::size_t>(std::ranges::count_if(record_.voters, is_heard)));
}

std::optional<NodeId> Office::next_voter(Instant now) const {
  if (record_.voters.size() >= kMaxVoters) return std::nullopt;
  std::vector<std::pair<Duration, NodeId>> ready;
  for (const auto& [id, follower] : followers_) {
    const bool up = now < follower.heard + follower.pace.patience(kVoterPatience);
    if (up && follower.held == record_.stamp && !record_.voters.contains(id)) {
      ready.emplace_back(follower.pace.round_trip(), id);
    }
  }
  // An even number of voters is more fragile than one fewer, so it is only a step on the way to the next odd one.
  const std::size_t needed = record_.voters.size() % 2 + 1;
  return ready.size() < needed ? std::nullopt : std::optional(std::ranges::min(ready).second);
}

Pace Office::pace(NodeId member) const {
  const auto found = followers_.find(member);
  return found == followers_.end() ? Pace{} : found->second.pace;
}

}  // namespace gridfold::election
