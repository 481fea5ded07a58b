// Real elections on a made-up network, in made-up time, watched for breaches of safety.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <random>
#include <set>

#include "coordinator/election/codec.hpp"

namespace gridfold::election {

struct Weather {
  Duration delay = std::chrono::milliseconds(1);  // One way.
  Duration jitter{};                              // Up to this much more, so messages overtake each other.
  std::uint32_t lost_percent = 0;
  std::uint32_t repeated_percent = 0;
  std::uint32_t torn_store_percent = 0;      // The node loses power just before or just after it stores.
  std::set<std::pair<NodeId, NodeId>> cuts;  // From, to.
};

class Simulation {
 public:
  explicit Simulation(std::uint32_t seed);  // Node 1 has just founded the cluster.

  void run(Duration span);
  Duration run_until(const std::function<bool()>& done, Duration limit);  // Fails the test at the limit.
  void grow_to(std::size_t members);                                      // And lets the cluster settle.

  // Each asks some node that believes it leads, if there is one. A node starts once its join is committed.
  void join();
  void define_table();

  void crash(NodeId node);
  void restart(NodeId node);
  void freeze(NodeId node, Duration span);  // It then notices the time before it reads its messages.
  void isolate(NodeId node);

  [[nodiscard]] std::uint32_t draw(std::size_t below) { return static_cast<std::uint32_t>(random_() % below); }
  [[nodiscard]] std::vector<NodeId> nodes() const;
  [[nodiscard]] const Election& at(NodeId node) const { return *nodes_.at(node).live; }
  [[nodiscard]] std::optional<NodeId> some_leader();
  [[nodiscard]] NodeId agreed_leader() const;  // Zero unless all running nodes follow it and hold its committed record.
  [[nodiscard]] std::size_t terms_led() const { return leaders_.size(); }

  // Every record that any node ever stored holds all that was committed under a lower stamp.
  void check_nothing_committed_was_lost() const;

  Weather weather;
  std::function<void(const Envelope&)> on_send;

 private:
  struct Node {
    MemberState disk;
    std::unique_ptr<Election> live;
    Instant thaws{};
  };
  struct Packet {
    NodeId from;
    Envelope envelope;
  };
  struct Join {
    NodeId leader;
    MemberState state;
  };

  bool step(Instant end);
  void deliver(const Packet& packet);
  void carry_out(NodeId node, const Effects& effects);
  void watch(NodeId node, bool stored);
  void post(NodeId from, const Envelope& envelope);

  std::mt19937 random_;
  Instant now_{std::chrono::hours(1)};
  std::map<NodeId, Node> nodes_;
  std::multimap<Instant, Packet> in_flight_;
  std::vector<Join> joins_;
  std::uint32_t names_ = 0;

  std::map<Term, NodeId> leaders_;
  std::map<RecordStamp, Record> stored_;
  std::set<RecordStamp> committed_;
};

}  // namespace gridfold::election
