#include "coordinator/election/voters.hpp"

#include <algorithm>
#include <tuple>
#include <vector>

namespace gridfold::election {
namespace {

using Health = Prospect::Health;
using Action = VoterStep::Action;
using Prospects = std::vector<const Prospect*>;

constexpr Duration kLeastSuccessionGain = std::chrono::milliseconds(50);  // Less is not worth an election.

class Choice {
 public:
  Choice(NodeId leader, std::span<const Prospect> prospects) : leader_(leader) {
    has_pins_ = std::ranges::any_of(prospects, [](const Prospect& node) { return node.pinned && node.may_vote; });
    for (const Prospect& node : prospects) {
      if (node.votes) {
        voters_.push_back(&node);
      } else if (is_wanted(node)) {
        is_pin_open_ = has_pins_;
        is_spare_coming_ |= node.health == Health::behind;
        if (node.health == Health::caught_up) spares_.push_back(&node);
      }
    }
  }

  [[nodiscard]] std::optional<VoterStep> next() const {
    if (voters_.empty()) return std::nullopt;
    const Prospect& worst = **std::ranges::max_element(voters_, {}, [this](auto* node) { return faults_of(*node); });
    const Prospect* spare = best_spare();
    if (spare != nullptr && should_add(*spare, worst)) return VoterStep{Action::add, spare->id};
    return should_remove(worst) ? removal_of(worst) : std::nullopt;
  }

 private:
  [[nodiscard]] bool is_wanted(const Prospect& node) const { return node.may_vote && (node.pinned || !has_pins_); }

  [[nodiscard]] std::ptrdiff_t voters_at(std::string_view site) const {
    return std::ranges::count(voters_, site, &Prospect::site);
  }

  [[nodiscard]] std::tuple<bool, bool, Health, std::ptrdiff_t, bool, Duration> faults_of(const Prospect& voter) const {
    const Health health = std::max(voter.health, Health::behind);
    return {!voter.may_vote, !is_wanted(voter), health, voters_at(voter.site), voter.id != leader_, voter.round_trip};
  }

  [[nodiscard]] const Prospect* best_spare() const {
    const auto drawbacks = [this](const Prospect* node) { return std::pair(voters_at(node->site), node->round_trip); };
    return spares_.empty() ? nullptr : *std::ranges::min_element(spares_, {}, drawbacks);
  }

  // An even number of voters is more fragile than one fewer, so it is only a step between odd ones.
  [[nodiscard]] bool is_even() const { return voters_.size() % 2 == 0; }

  [[nodiscard]] bool should_add(const Prospect& spare, const Prospect& worst) const {
    if (voters_.size() > kMaxVoters) return false;
    if (has_pins_) return true;
    const bool is_to_go = !worst.may_vote || worst.health == Health::given_up;
    if (is_even()) return !is_to_go;
    const bool can_grow = voters_.size() < kMaxVoters && spares_.size() >= 2;
    return is_to_go || can_grow || voters_at(spare.site) + 2 <= voters_at(worst.site);
  }

  [[nodiscard]] bool should_remove(const Prospect& worst) const {
    if (!worst.may_vote || voters_.size() > kMaxVoters) return true;
    if (has_pins_) return !worst.pinned && !is_pin_open_;
    return is_even() && (worst.health == Health::given_up || !is_spare_coming_);
  }

  [[nodiscard]] std::optional<VoterStep> removal_of(const Prospect& leaving) const {
    Prospects staying = voters_;
    std::erase_if(staying, [&](auto* node) { return node == &leaving || node->health != Health::caught_up; });
    if (staying.size() <= (voters_.size() - 1) / 2) return std::nullopt;  // The rest could not commit it.
    if (leaving.id != leader_) return VoterStep{Action::remove, leaving.id};
    const Prospect& heir = **std::ranges::min_element(staying, {}, [this](auto* node) { return faults_of(*node); });
    return is_wanted(heir) ? std::optional(VoterStep{Action::hand_over, heir.id}) : std::nullopt;
  }

  NodeId leader_;
  Prospects voters_;
  Prospects spares_;  // Ready to vote.
  bool has_pins_ = false;
  bool is_pin_open_ = false;  // A pinned member does not vote yet.
  bool is_spare_coming_ = false;
};

// How long `from` waits for a majority's answers.
Duration reach_of(NodeId from, const std::set<NodeId>& up, std::size_t voter_count,
                  const Succession::RoundTrip& round_trip) {
  std::vector<Duration> trips;
  trips.reserve(up.size());
  for (const NodeId to : up) trips.push_back(to == from ? Duration{} : round_trip(from, to));
  std::ranges::sort(trips);
  return trips[std::min(voter_count / 2, trips.size() - 1)];
}

}  // namespace

std::optional<VoterStep> next_voter_step(NodeId leader, std::span<const Prospect> prospects) {
  return Choice(leader, prospects).next();
}

std::optional<NodeId> Succession::observe(Instant now, NodeId leader, const std::set<NodeId>& up,
                                          std::size_t voter_count, const RoundTrip& round_trip) {
  if (!up.contains(leader)) return std::nullopt;
  const auto reach = [&](NodeId voter) { return reach_of(voter, up, voter_count, round_trip); };
  const NodeId best = *std::ranges::min_element(up, {}, reach);
  if (reach(leader) < 2 * reach(best) + kLeastSuccessionGain) {
    outdone_since_.reset();
    return std::nullopt;
  }
  if (!outdone_since_) outdone_since_ = now;
  return now < *outdone_since_ + kSuccessionWait ? std::nullopt : std::optional(best);
}

}  // namespace gridfold::election
