// How members are reached: which one relays, and on the coordinator, whether each is at the address that it gave.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "agent/net/network.hpp"
#include "coordinator/election/election.hpp"

namespace gridfold {

class Reachability {
 public:
  // `on_undialable` names a member that is connected but fails its dials, and so must not become the relay.
  Reachability(const election::Election& election, Network& network, std::function<void(NodeId)> on_undialable)
      : election_(election), network_(network), on_undialable_(std::move(on_undialable)) {}

  void note_coordinator();
  void note_restart(NodeId member) { checks_.erase(member); }
  void poll();

  // False also for a member that has not said so, but is connected and fails its dials.
  [[nodiscard]] bool is_dialable(NodeId member) const;

  // What is wrong at the member's address, and the cure. Empty where nothing is, or it is plainly down.
  [[nodiscard]] std::string fault_of(NodeId member) const;

 private:
  // A dial of a member that is connected, so that a failure can only be the address's.
  struct Check {
    std::string address;
    Instant made;
    bool failed = false;
  };

  [[nodiscard]] bool newly_fails(NodeId id, const Member& member, Instant now);

  const election::Election& election_;
  Network& network_;
  std::function<void(NodeId)> on_undialable_;
  Instant predecessor_until_ = kNever;
  std::map<NodeId, Check> checks_;
};

}  // namespace gridfold
