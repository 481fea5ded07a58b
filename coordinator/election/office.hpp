// What a leader keeps for one term: what each member holds, when it was heard, and when it is due a beat.
#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "coordinator/election/messages.hpp"
#include "coordinator/election/pace.hpp"
#include "coordinator/election/voters.hpp"

namespace gridfold::election {

// A term can last for years, and the reason to dismiss a voter may pass. While it holds, it is given again.
inline constexpr Duration kDismissal = std::chrono::hours(2);

class Office {
 public:
  // `record` is the leader's own and outlives the office. Voters count as heard until `presumed_heard`.
  Office(NodeId self, const Record& record, Instant presumed_heard)
      : self_(self), record_(record), presumed_heard_(presumed_heard) {}

  void note_change(Instant now);  // Of the record, which every member should now hear of.
  void note_ack(NodeId from, const Message& message, const Ack& ack, Instant now);
  void dismiss(NodeId member, Instant now) { dismissed_[member] = now + kDismissal; }
  void hurry(NodeId member, Instant now);

  [[nodiscard]] std::vector<std::pair<NodeId, Beat>> take_due_beats(Instant now);
  [[nodiscard]] Instant next_beat() const { return next_beat_; }

  // The newest state of this term that a majority holds.
  [[nodiscard]] std::optional<RecordStamp> held_by_majority() const;
  [[nodiscard]] bool hears_majority(Instant now) const;

  // Looks less often in a large fleet, where every answer to a beat would otherwise cost a pass over all members.
  [[nodiscard]] std::optional<VoterStep> review_voters(Instant now);
  [[nodiscard]] bool may_succeed(NodeId member, Instant now) const;

  [[nodiscard]] Pace pace(NodeId member) const;

 private:
  struct Follower {
    RecordStamp held;
    Instant heard = Instant::min();
    Instant beaten = Instant::min();
    Instant beat_due = kNever;
    Pace pace;
    bool abstains = false;
  };

  [[nodiscard]] Prospect prospect(NodeId id, Instant now) const;

  NodeId self_;
  const Record& record_;
  Instant presumed_heard_;
  Instant next_beat_ = kNever;
  std::map<NodeId, Follower> followers_;
  std::map<NodeId, Instant> dismissed_;  // Until when.
  Instant review_due_{};
};

}  // namespace gridfold::election
