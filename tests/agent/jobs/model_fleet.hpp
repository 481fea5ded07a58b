// The real job roles of several nodes, in made-up time, over links and tasks that are only modelled.
// A task's output is its own name, once for each part of the keys, so a merged result shows exactly which tasks were
// counted, and how often.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <random>
#include <set>
#include <vector>

#include "agent/node/jobs/job_roles.hpp"

namespace gridfold::test {

using namespace std::chrono_literals;

struct ModelNode {
  std::uint32_t tasks = 0;  // Of 1 MB each.
  Duration task_time = 100ms;
  Duration delay = 1ms;  // To the core, one way.
  double mb_s = 100;
  std::uint32_t slots = 1;
};

struct ModelOutcome {
  StageEnding ending;
  std::multiset<std::uint32_t> merged;
  Duration took;
};

// Nodes are numbered from 1, and named n1, n2 and so on. The first coordinates until `elect`.
class ModelFleet : private FleetView {
 public:
  explicit ModelFleet(const std::vector<ModelNode>& nodes, std::uint32_t seed = 0);

  // Runs one stage to its ending, and then until the fleet is quiet.
  ModelOutcome run(std::uint32_t owner, StageOrder order);

  void after(Duration delay, std::function<void()> action);
  void elect(std::uint32_t node);
  void freeze(std::uint32_t node);  // It stops, and the coordinator is not told.
  void kill(std::uint32_t node);    // It stops, and is declared down a second later.
  void restart(std::uint32_t node);
  void break_link(std::uint32_t a, std::uint32_t b);  // What is in flight is lost, and both ends are told.

  // What a complete answer from all nodes but `without` has merged.
  [[nodiscard]] std::multiset<std::uint32_t> all_tasks(const std::vector<std::string>& without = {}) const;
  [[nodiscard]] std::size_t open_stages() const;

  double task_failure_odds = 0;
  double crowding_odds = 0;
  double partial_bytes = 1e3;  // Of every partial, merged or not: all have the same keys.

 private:
  struct Output {
    std::vector<std::uint32_t> combined;
    std::map<RunId, std::uint32_t> apart;
    std::map<Wave, std::vector<std::uint32_t>> drained;
  };
  struct Node {
    ModelNode model;
    Vitals vitals;
    std::unique_ptr<JobRoles> roles;  // Null while it is stopped.
    std::map<StageId, Output> outputs;
    std::uint32_t life = 0;
    bool declared_down = false;
    Instant uplink_free{};
    Instant downlink_free{};
    Instant tick_at = kNever;
  };

  [[nodiscard]] bool is_up(NodeId node) const override { return !nodes_.at(node).declared_down; }
  [[nodiscard]] const Vitals* vitals(NodeId node) const override { return &nodes_.at(node).vitals; }
  [[nodiscard]] LinkEstimate link(NodeId from, NodeId to) const override;
  [[nodiscard]] AccessRates access(NodeId node) const override;

  // Runs `action` on the node after `delay`, unless it has stopped meanwhile.
  void on_node(NodeId node, Duration delay, std::function<void(JobRoles&)> action);
  void answer(NodeId node, StageId stage, Duration delay, const WorkerEvent& event);
  Duration send(NodeId from, const JobEnvelope& envelope, double bulk_bytes = 0);
  void settle(NodeId node);
  void perform(NodeId node, WorkerEffect& effect);
  void run_task(NodeId node, StageId stage, RunId run, std::uint32_t name, bool apart);
  void drain(NodeId node, StageId stage, Wave wave);
  void send_partial(NodeId node, StageId stage, const effect::Send& leaving);
  void announce();
  bool happens(double odds) { return std::bernoulli_distribution(odds)(random_); }

  std::mt19937_64 random_;
  Instant now_ = Instant(1h);
  std::multimap<Instant, std::function<void()>> agenda_;
  std::map<NodeId, Node> nodes_;
  std::map<std::set<NodeId>, std::uint32_t> link_breaks_;
  FleetState fleet_;
  std::optional<ModelOutcome> outcome_;
  std::multiset<std::uint32_t> merged_;
  Instant submitted_{};
};

}  // namespace gridfold::test
