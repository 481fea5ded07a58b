// Real elections on a made-up network, in made-up time, watched for breaches of safety.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <random>
#include <set>

#include "coordinator/election/codec.hpp"
#include "tools/sim/agenda.hpp"

namespace gridfold::election {

struct Weather {
  Duration delay = std::chrono::milliseconds(1);  // One way.
  Duration jitter{};                              // Up to this much more, so messages overtake each other.
  std::uint32_t lost_percent = 0;
  std::uint32_t repeated_percent = 0;
  std::uint32_t torn_store_percent = 0;      // The node loses power just before or just after it stores.
  std::set<std::pair<NodeId, NodeId>> cuts;  // From, to.
};

// For what runs on the nodes beside their elections. Each may be empty.
struct Watcher {
  std::function<void(NodeId)> on_start;
  std::function<void(NodeId)> on_crash;
  std::function<void(NodeId from, NodeId to)> on_heard;
  std::function<void(NodeId)> on_step;  // Its election may have changed.
};

class Simulation {
 public:
  // Node 1 has just founded the cluster. `shared` is an agenda that others use too.
  explicit Simulation(std::uint32_t seed, sim::Agenda* shared = nullptr);

  void run(Duration span);
  Duration run_until(const std::function<bool()>& done, Duration limit);  // Fails the test at the limit.
  void grow_to(std::size_t members);                                      // And lets the cluster settle.

  // Each asks some node that believes it leads, if there is one. A node starts once its join is committed.
  void join();
  void define_table();
  void dismiss(NodeId voter);
  void hand_over(NodeId heir);

  void on_node(NodeId node, const std::function<Effects(Election&, Instant)>& call);  // It is running.
  void restore(NodeId node, MemberState backup);                                      // And restarts it.
  [[nodiscard]] const MemberState& disk(NodeId node) const { return nodes_.at(node).disk; }

  void crash(NodeId node);
  void restart(NodeId node);
  void freeze(NodeId node, Duration span);  // It then notices the time before it reads its messages.
  void isolate(NodeId node);

  // Each node has its own monotonic clock. It can only leap ahead, but it starts anywhere after a restart.
  void step_clock(NodeId node, Duration step);
  [[nodiscard]] Instant clock(NodeId node) const { return agenda_.now() + nodes_.at(node).clock_offset; }

  [[nodiscard]] bool is_frozen(NodeId node) const { return nodes_.at(node).thaws > agenda_.now(); }
  [[nodiscard]] bool carries(NodeId from, NodeId to) const;  // A message would pass now.

  [[nodiscard]] std::uint32_t draw(std::size_t below) { return static_cast<std::uint32_t>(random_() % below); }
  [[nodiscard]] std::vector<NodeId> nodes() const;
  [[nodiscard]] const Election& at(NodeId node) const { return *nodes_.at(node).live; }
  [[nodiscard]] std::optional<NodeId> some_leader();
  [[nodiscard]] NodeId agreed_leader() const;  // Zero unless all running nodes follow it and hold its committed record.
  [[nodiscard]] std::size_t terms_led() const { return leaders_.size(); }

  // Every record that any node ever stored holds all that was committed under a lower stamp of its epoch.
  void check_nothing_committed_was_lost() const;

  Weather weather;
  Watcher watcher;
  std::size_t most_members = SIZE_MAX;  // `join` then does nothing.
  std::function<void(const Envelope&)> on_send;

 private:
  struct Node {
    MemberState disk;
    std::unique_ptr<Election> live;
    Instant thaws{};
    Duration clock_offset{};
    Instant tick_at = kNever;
  };
  struct Packet {
    NodeId from;
    Envelope envelope;
  };

  void on_leader(const std::function<Effects(Election&, Instant)>& call);
  void tick_if_due(NodeId node);
  void schedule_tick(NodeId node);
  void check_commit(const Election& leader);
  void deliver(const Packet& packet);
  void carry_out(NodeId node, const Effects& effects);
  void watch(NodeId node, bool stored);
  void post(NodeId from, const Envelope& envelope);

  std::mt19937 random_;
  sim::Agenda own_agenda_;
  sim::Agenda& agenda_;
  std::map<NodeId, Node> nodes_;
  std::uint32_t names_ = 0;

  std::map<Term, NodeId> leaders_;
  std::map<RecordStamp, Record> stored_;
  std::set<RecordStamp> committed_;
};

}  // namespace gridfold::election
