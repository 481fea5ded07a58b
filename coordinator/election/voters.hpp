// Which members should vote, and which voter should lead.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string_view>

#include "schema/ids.hpp"
#include "schema/units.hpp"

namespace gridfold::election {

inline constexpr std::size_t kMaxVoters = 5;  // Outlasts two failures; more would only slow each change.
inline constexpr Duration kVoterGivenUp = std::chrono::minutes(2);     // Longer than a reboot.
inline constexpr Duration kSuccessionWait = std::chrono::minutes(10);  // Longer than a burst of load on a link.

// A member or a voter, as its leader sees it.
struct Prospect {
  enum class Health : std::uint8_t { caught_up, behind, down, given_up };

  NodeId id{};
  std::string_view site;
  Duration round_trip{};
  Health health = Health::caught_up;
  bool votes = false;
  bool may_vote = true;
  bool pinned = false;
};

struct VoterStep {
  enum class Action : std::uint8_t { add, remove, hand_over };

  Action action{};
  NodeId node{};
};

// The next step towards the right voters, if one can be taken now. A replacement is added before the voter that it
// replaces is removed, and a leader that should not vote hands over first.
[[nodiscard]] std::optional<VoterStep> next_voter_step(NodeId leader, std::span<const Prospect> prospects);

// Tells a leader when another voter has long been far closer to a majority than itself.
class Succession {
 public:
  using RoundTrip = std::function<Duration(NodeId from, NodeId to)>;

  // To be called every few seconds with the voters that are up, of `voter_count` in all.
  [[nodiscard]] std::optional<NodeId> observe(Instant now, NodeId leader, const std::set<NodeId>& up,
                                              std::size_t voter_count, const RoundTrip& round_trip);

 private:
  std::optional<Instant> outdone_since_;
};

}  // namespace gridfold::election
