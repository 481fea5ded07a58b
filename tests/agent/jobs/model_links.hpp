// What the network promises to jobs, in a simulated cluster's weather: each lane delivers once and in order until the
// session breaks, and each end hears of a break, though perhaps only when the two next meet.
#pragma once

#include <deque>
#include <functional>
#include <map>

#include "tests/coordinator/election/simulation.hpp"

namespace gridfold::test {

class ModelLinks {
 public:
  enum class Lane : bool { control, bulk };
  struct Path {
    NodeId from;
    NodeId to;
    Lane lane;
    auto operator<=>(const Path&) const = default;
  };

  ModelLinks(sim::Agenda& agenda, election::Simulation& cluster, std::function<void(NodeId at, NodeId peer)> on_lost)
      : agenda_(agenda), cluster_(cluster), on_lost_(std::move(on_lost)) {}

  // `on_settled`, if given, follows the arrival or the loss.
  void send(Path path, Instant due, sim::Action on_arrival, sim::Action on_settled);

  void note_contact(NodeId a, NodeId b);
  void restart(NodeId node);

  // What is in flight between the two is lost. Only `a` notices at once.
  void break_session(NodeId a, NodeId b);

 private:
  struct Parcel {
    Instant due;
    std::uint32_t session;
    sim::Action on_arrival;
    sim::Action on_settled;
  };

  void pump(Path path);
  void catch_up(NodeId at, NodeId peer);
  std::uint32_t& session(NodeId a, NodeId b) { return sessions_[std::minmax(a, b)]; }

  sim::Agenda& agenda_;
  election::Simulation& cluster_;
  std::function<void(NodeId at, NodeId peer)> on_lost_;
  std::map<Path, std::deque<Parcel>> queues_;
  std::map<std::pair<NodeId, NodeId>, std::uint32_t> sessions_;
  std::map<std::pair<NodeId, NodeId>, std::uint32_t> believed_;  // By the first, of its session with the second.
};

}  // namespace gridfold::test
