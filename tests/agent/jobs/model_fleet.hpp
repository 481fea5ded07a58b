// Simulated nodes in a world of faults: the real job roles, on top of the real election and the real judge of who is
// up.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <vector>

#include "agent/owner/round_book.hpp"
#include "coordinator/fleet/fleet.hpp"
#include "tests/agent/jobs/model_links.hpp"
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

inline constexpr ModelNode kIdle;
inline constexpr ModelNode kSlowAndHeavy{.tasks = 40, .task_time = 1s};

// One for each part of each task that was counted. A node's tasks have other names after each restart.
using Keys = std::multiset<std::uint64_t>;

struct ModelOutcome {
  StageEnding ending;
  Keys merged;
  Duration took;
};

// Nodes are numbered from 1, and named n1, n2 and so on. The first coordinates until something happens.
class ModelFleet : private sim::World {
 public:
  // Only `joined` of the nodes are members at first; `cluster.join()` adds the next.
  explicit ModelFleet(const std::vector<ModelNode>& nodes, std::uint32_t seed = 0, std::size_t joined = SIZE_MAX);

  // Runs one stage to its ending, or a job of so many rounds. Its outcome has what the last round merged.
  ModelOutcome run(std::uint32_t owner, StageOrder order, std::uint32_t rounds = 1);

  // The same in steps, for one stage at a time.
  void submit(NodeId owner, StageOrder order, std::uint32_t rounds = 1);
  [[nodiscard]] bool has_ended() const { return ending.has_value(); }
  [[nodiscard]] bool owner_has_crashed() const { return owner_->is_stopped(); }
  [[nodiscard]] ModelOutcome outcome() const;

  void after(Duration delay, sim::Action action) { agenda.at(agenda.now() + delay, std::move(action)); }
  void kill(std::uint32_t node) { cluster.crash(NodeId{node}); }
  void restart(std::uint32_t node);
  void step_clock(NodeId node, Duration step);

  // What an answer from all members but `without` has merged, if each answered in its present life.
  [[nodiscard]] Keys all_tasks(const std::vector<MissingNode>& without = {}) const;

  // Whether `merged` holds each task of one life of each of these nodes once, and nothing else.
  [[nodiscard]] bool is_one_snapshot_each(const Keys& merged, const TableVersions& nodes) const;

  [[nodiscard]] std::size_t open_stages() const;
  [[nodiscard]] std::size_t tasks_begun() const { return timeline.runs.size(); }

  election::Simulation cluster;
  ModelLinks links;
  std::function<void(JobMessage&)> tamper;  // Where set, it sees each message as that arrives.
  double task_failure_odds = 0;
  double crowding_odds = 0;
  double partial_bytes = 1e3;  // Of every partial, merged or not: all have the same keys.
  double bulk_bytes_sent = 0;
  std::vector<Duration> round_times;  // Of the latest job's rounds, in all its starts.

 private:
  // A node from one start to the next crash. It is its own view of the fleet, which knows the true speeds.
  struct Life : FleetView {
    Life(ModelFleet& world, sim::NodeModel simulated);

    [[nodiscard]] bool is_up(NodeId node) const override { return judge.is_up(node); }
    [[nodiscard]] std::optional<Instant> last_heard(NodeId node) const override { return judge.last_heard(node); }
    [[nodiscard]] const Vitals* vitals(NodeId node) const override { return &fleet.nodes_.at(node).vitals; }
    [[nodiscard]] LinkEstimate link(NodeId from, NodeId to) const override { return fleet.link(from, to); }
    [[nodiscard]] AccessRates access(NodeId node) const override;

    ModelFleet& fleet;
    sim::NodeModel model;
    sim::Node node;
    Fleet judge;
    std::map<NodeId, Instant> heard;
    std::optional<NodeId> coordinator;
    Term term{};
    RecordStamp stamp;
    bool judging = false;
  };
  struct Node {
    ModelNode model;
    Vitals vitals;
    std::deque<Life> lives;  // The last is the present one.
    Instant uplink_free{};
    Instant downlink_free{};
  };

  // As the round driver of a live node has it.
  struct RoundsJob {
    StageOrder order;
    std::uint32_t rounds = 0;
    RoundBook book;
    std::uint32_t starts = 1;
    Instant round_began{};
    Keys first_round;
  };

  void send_control(NodeId from, JobEnvelope envelope) override;
  void send_bulk(NodeId from, JobEnvelope envelope, double bytes, sim::Action on_receipt) override;
  void on_ran(event::Ran& ran) override;
  void on_ended(StageId stage) override;

  [[nodiscard]] StageId next_id() { return StageId{++stages_ << 32U}; }
  void submit_stage(StageOrder order);
  void submit_round();
  void follow_round(const StageEnding& round);
  [[nodiscard]] Keys merged_keys() const;

  void begin_life(NodeId id);
  void on_heard(NodeId from, NodeId to);
  void follow_election(NodeId id);
  void judge_members(Life& life);
  void keep_judging(Life& life);
  void announce(Life& life);
  [[nodiscard]] sim::Action arrival(NodeId from, const JobEnvelope& envelope);
  [[nodiscard]] LinkEstimate link(NodeId from, NodeId to) const;
  [[nodiscard]] Life& life_of(NodeId node) { return nodes_.at(node).lives.back(); }
  bool happens(double odds) { return cluster.draw(1000) < odds * 1000; }

  std::map<NodeId, Node> nodes_;
  sim::Node* owner_ = nullptr;
  std::optional<RoundsJob> job_;
  Instant submitted_{};
  std::uint64_t stages_ = 0;
};

}  // namespace gridfold::test
