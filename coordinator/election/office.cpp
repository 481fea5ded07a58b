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
constexpr std::size_t kMembersPerReviewMs = 16;

}  // namespace

void Office::note_change(Instant now) {
  std::erase_if(followers_, [this](const auto& entry) { return !record_.members.contains(entry.first); });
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

void Office::note_ack(NodeId from, const Message& message, const Ack& ack, Instant now) {
  const auto found = followers_.find(from);
  if (found == followers_.end() || message.held > record_.stamp) return;
  Follower& follower = found->second;
  follower.heard = now;
  follower.abstains = message.abstains;
  follower.held = message.abstains ? RecordStamp{} : std::max(follower.held, message.held);
  if (ack.beat_sent) {
    follower.pace.observe(*ack.beat_sent, now);
  } else if (std::max(follower.held, message.held) < record_.stamp) {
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
      follower.beat_due =
          now + (record_.is_quiet(id) ? kMeteredBeatGap : std::min(patience / kBeatsPerPatience, kMaxBeatGap));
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
    if (found->second.abstains) return false;
    return now < std::max(found->second.heard, presumed_heard_) + 2 * found->second.pace.patience(kVoterPatience);
  };
  return record_.is_majority(static_cast<std::size_t>(std::ranges::count_if(record_.voters, is_heard)));
}

std::optional<VoterStep> Office::review_voters(Instant now) {
  if (now < review_due_) return std::nullopt;
  review_due_ = now + 1ms * static_cast<int>(record_.members.size() / kMembersPerReviewMs);
  std::vector<Prospect> prospects;
  prospects.reserve(record_.members.size());
  for (const auto& [id, member] : record_.members) prospects.push_back(prospect(id, now));
  for (const NodeId voter : record_.voters) {
    if (!record_.members.contains(voter)) prospects.push_back(prospect(voter, now));
  }
  return next_voter_step(self_, prospects);
}

bool Office::may_succeed(NodeId member, Instant now) const {
  const Prospect heir = prospect(member, now);
  return heir.votes && heir.may_vote && heir.health == Prospect::Health::caught_up;
}

Prospect Office::prospect(NodeId id, Instant now) const {
  using Health = Prospect::Health;
  Prospect node{.id = id, .votes = record_.voters.contains(id), .pinned = record_.pinned.contains(id)};
  const auto member = record_.members.find(id);
  if (member == record_.members.end()) return {.id = id, .health = Health::given_up, .votes = true, .may_vote = false};
  node.site = member->second.site;
  const auto dismissed = dismissed_.find(id);
  node.may_vote = member->second.may_vote() && (dismissed == dismissed_.end() || now >= dismissed->second);
  if (id == self_) return node;

  const Follower& follower = followers_.at(id);
  node.round_trip = follower.pace.round_trip();
  node.may_vote = node.may_vote && !follower.abstains;
  if (now < follower.heard + follower.pace.patience(kVoterPatience)) {
    node.health = follower.held == record_.stamp ? Health::caught_up : Health::behind;
  } else {
    node.health = now < std::max(follower.heard, presumed_heard_) + kVoterGivenUp ? Health::down : Health::given_up;
  }
  return node;
}

Pace Office::pace(NodeId member) const {
  const auto found = followers_.find(member);
  return found == followers_.end() ? Pace{} : found->second.pace;
}

}  // namespace gridfold::election
