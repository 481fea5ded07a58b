// One simulated node: the real job roles, with tasks that take time and compute nothing.
// A task's output is its own name, so a merged result shows exactly which tasks were counted, and how often.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "agent/node/jobs/job_roles.hpp"
#include "tools/sim/agenda.hpp"
#include "tools/sim/model.hpp"
#include "tools/sim/timeline.hpp"

namespace gridfold::sim {

// What a task has added to some parts of the keys. It adds to all, and a partitioned merge splits them up.
struct TaskOutput {
  TaskName name;
  PartSet parts = kAllParts;
};

// What the nodes of a fleet share.
class World {
 public:
  virtual ~World() = default;

  // To another node, whose `receive` it calls on arrival.
  virtual void send_control(NodeId from, JobEnvelope envelope) = 0;
  virtual void send_bulk(NodeId from, JobEnvelope envelope, double bytes, Action on_receipt) = 0;

  // Stops the latest input of a task to `taker`, whose receipt then never comes. False where that is too late.
  virtual bool cancel_input(TaskName /*name*/, NodeId /*taker*/) { return false; }

  // Those of a node's tasks that a stage has.
  [[nodiscard]] virtual TaskRange tasks_of(const NodeModel& node, const wire::BriefT& /*brief*/) const {
    return {0, static_cast<std::uint32_t>(node.tasks.size())};
  }

  // Takes a task's time. `done` may come even after `stop_computing`.
  virtual void compute(const NodeModel& node, RunId /*run*/, double bytes, Action done) {
    agenda.at(instant_at(node.speed.end_of(bytes, agenda.seconds())), std::move(done));
  }
  virtual void stop_computing(const NodeModel& /*node*/, RunId /*run*/) {}

  // `ending` has just been set.
  virtual void on_ended(StageId /*stage*/) {}

  // May turn the end of a task into a failure.
  virtual void on_ran(event::Ran& /*ran*/) {}

  Agenda agenda;
  Timeline timeline;
  std::vector<TaskOutput> merged;
  std::optional<StageEnding> ending;
};

class Node {
 public:
  // Both outlive it, and it outlives the agenda's actions.
  Node(const NodeModel& model, World& world, std::uint64_t snapshot)
      : model_(model), world_(world), snapshot_(snapshot), roles_(model.self, model.slots, model.queues) {}

  // Calls the roles, and carries out what they then ask for. Does nothing once the node has stopped.
  template <class Call>
  void act(Call&& call) {
    if (stopped_) return;
    std::forward<Call>(call)(roles_, clock());
    settle();
  }

  void receive(NodeId from, JobMessage message);
  void step_clock(Duration step);
  void stop() { stopped_ = true; }
  [[nodiscard]] bool is_stopped() const { return stopped_; }
  [[nodiscard]] std::size_t open_stages() const { return stopped_ ? 0 : outputs_.size() + warm_.size(); }

 private:
  using Borrowed = std::map<MovedTask, Bytes>;  // The inputs that a job of several rounds has brought here.
  struct Output {
    bool at_owner = false;              // Which takes its own output as it is.
    std::uint32_t first_task = 0;       // Among the node's.
    std::vector<std::size_t> combined;  // Runs, as places in the timeline.
    std::map<RunId, std::size_t> apart;
    std::map<Wave, std::vector<TaskOutput>> partials;
    std::shared_ptr<Borrowed> borrowed;  // In a round.
  };

  void settle();
  void answer(StageId stage, const WorkerEvent& event);
  [[nodiscard]] Action answer_if_open(StageId stage, WorkerEvent event);
  void start_run(StageId stage, RunId run, TaskName name, std::uint64_t bytes, bool apart);

  void perform(StageId stage, effect::Pin& pin);
  void perform(StageId stage, effect::RunOwn& own);
  void perform(StageId stage, effect::RunBorrowed& borrowed);
  void perform(StageId stage, effect::Settle& settle);
  void perform(StageId stage, effect::Cancel& cancel);
  void perform(StageId stage, effect::Ship& ship);
  void perform(StageId stage, effect::Unship& unship);
  void perform(StageId stage, effect::Merge& merge);
  void perform(StageId stage, effect::Drain& drain);
  void perform(StageId stage, effect::Send& send);
  void perform(StageId stage, effect::Release& release);
  void perform(StageId job, effect::Forget& forget) { warm_.erase({forget.owner, job}); }

  [[nodiscard]] std::uint32_t place() const { return static_cast<std::uint32_t>(place_of(model_.self.id)); }
  [[nodiscard]] TaskName name_of(StageId stage, std::uint32_t own_task) const {
    return {place(), model_.first_task + outputs_.at(stage)->first_task + own_task};
  }
  [[nodiscard]] Instant clock() const { return world_.agenda.now() + clock_offset_; }

  const NodeModel& model_;
  World& world_;
  std::uint64_t snapshot_;
  JobRoles roles_;
  std::map<StageId, std::shared_ptr<Output>> outputs_;
  std::map<JobName, std::shared_ptr<Borrowed>> warm_;
  std::map<RunId, std::size_t> running_;  // As places in the timeline.
  Duration clock_offset_{};
  Instant tick_at_ = kNever;
  bool stopped_ = false;
};

}  // namespace gridfold::sim
