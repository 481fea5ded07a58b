// Simulated nodes in a world of faults: links break, tasks fail, and nodes stop and restart.
#pragma once

#include <deque>
#include <map>
#include <random>
#include <set>
#include <vector>

#include "tools/sim/node.hpp"

namespace gridfold::test {

using namespace std::chrono_literals;

struct ModelNode {
  std::uint32_t tasks = 0;  // Of 1 MB each.
  Duration task_time = 100ms;
  Duration delay = 1ms;  // To the core, one way.
  double mb_s = 100;
  std::uint32_t slots = 1;
};

// One for each part of each task that was counted.
using Keys = std::multiset<std::uint32_t>;

struct ModelOutcome {
  StageEnding ending;
  Keys merged;
  Duration took;
};

// Nodes are numbered from 1, and named n1, n2 and so on. The first coordinates until `elect`.
class ModelFleet : private FleetView, private sim::World {
 public:
  explicit ModelFleet(const std::vector<ModelNode>& nodes, std::uint32_t seed = 0);

  // Runs one stage to its ending, and then until the fleet is quiet.
  ModelOutcome run(std::uint32_t owner, StageOrder order);

  void after(Duration delay, sim::Action action);
  void elect(std::uint32_t node);
  void freeze(std::uint32_t node);  // It stops, and the coordinator is not told.
  void kill(std::uint32_t node);    // It stops, and is declared down a second later.
  void restart(std::uint32_t node);
  void break_link(std::uint32_t a, std::uint32_t b);  // What is in flight is lost, and both ends are told.

  // What a complete answer from all nodes but `without` has merged.
  [[nodiscard]] Keys all_tasks(const std::vector<MissingNode>& without = {}) const;
  [[nodiscard]] std::size_t open_stages() const;
  [[nodiscard]] std::size_t tasks_begun() const { return timeline.runs.size(); }

  double task_failure_odds = 0;
  double crowding_odds = 0;
  double partial_bytes = 1e3;  // Of every partial, merged or not: all have the same keys.
  double bulk_bytes_sent = 0;

 private:
  struct Node {
    ModelNode model;
    sim::NodeModel simulated;
    Vitals vitals;
    std::deque<sim::Node> lives;  // The last is the present one.
    bool declared_down = false;
    Instant uplink_free{};
    Instant downlink_free{};
  };

  [[nodiscard]] bool is_up(NodeId node) const override { return !nodes_.at(node).declared_down; }
  [[nodiscard]] const Vitals* vitals(NodeId node) const override { return &nodes_.at(node).vitals; }
  [[nodiscard]] LinkEstimate link(NodeId from, NodeId to) const override;
  [[nodiscard]] AccessRates access(NodeId node) const override;

  void send_control(NodeId from, JobEnvelope envelope) override { send(from, envelope, {}); }
  void send_bulk(NodeId from, JobEnvelope envelope, double bytes, sim::Action on_receipt) override;
  void on_ran(event::Ran& ran) override;

  // Runs `action` on the node after `delay`, unless it has stopped meanwhile.
  void on_node(NodeId node, Duration delay, std::function<void(JobRoles&, Instant)> action);
  Duration send(NodeId from, const JobEnvelope& envelope, Duration wait);
  void begin_life(Node& node) { node.lives.emplace_back(node.simulated, static_cast<World&>(*this), random_()); }
  void announce();
  bool happens(double odds) { return std::bernoulli_distribution(odds)(random_); }

  std::mt19937_64 random_;
  std::map<NodeId, Node> nodes_;
  std::map<std::set<NodeId>, std::uint32_t> link_breaks_;
  FleetState fleet_;
};

}  // namespace gridfold::test
