// Keeps a view that is asked for again and again from filling a slow link, on which the watched job's own bytes would
// wait behind it. A state machine, for the answers that go as bulk.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "agent/net/network.hpp"

namespace gridfold {

inline constexpr Duration kRoundPatience = std::chrono::seconds(5);  // A node that takes longer is named as missing.
inline constexpr Duration kRestAfterLateAnswer = std::chrono::minutes(1);

class AnswerPace {
 public:
  void on_sent(NodeId asker, std::uint64_t round, Ticket ticket, Instant now) {
    unsettled_[{asker, round}] = {ticket, now};
  }
  void on_settled(NodeId asker, std::uint64_t round) { unsettled_.erase({asker, round}); }

  // The answers that `asker` no longer waits for, to be cancelled. Each begins a rest.
  [[nodiscard]] std::vector<Ticket> take_late(NodeId asker, Instant now) {
    std::vector<Ticket> late;
    std::erase_if(unsettled_, [&](const auto& entry) {
      const bool is_late = entry.first.first == asker && now >= entry.second.sent + kRoundPatience;
      if (is_late) late.push_back(entry.second.ticket);
      return is_late;
    });
    if (!late.empty()) rests_[asker] = now + kRestAfterLateAnswer;
    return late;
  }

  [[nodiscard]] bool rests(NodeId asker, Instant now) const { return rests_.contains(asker) && now < rests_.at(asker); }

 private:
  struct Answer {
    Ticket ticket{};
    Instant sent;
  };

  std::map<std::pair<NodeId, std::uint64_t>, Answer> unsettled_;
  std::map<NodeId, Instant> rests_;  // Until then.
};

}  // namespace gridfold
