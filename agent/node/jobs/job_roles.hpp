// A node's three parts in jobs as one state machine: owner, worker and, while it coordinates, scheduler.
#pragma once

#include <optional>
#include <vector>

#include "agent/owner/owner.hpp"
#include "agent/worker/worker.hpp"
#include "coordinator/jobs/scheduler.hpp"

namespace gridfold {

struct FleetState {
  std::optional<NodeId> coordinator;
  Term term{};
  std::vector<NamedNode> members;
};

// Its messages are for other nodes only.
struct JobOutput : OwnerOutput {
  std::vector<WorkerEffect> effects;
};

class JobRoles {
 public:
  JobRoles(const NamedNode& self, std::uint32_t slots, const QueueSettings& queues = {})
      : self_(self.id), owner_(self), worker_(self.id, slots, queues) {}

  [[nodiscard]] Owner& owner() { return owner_; }
  [[nodiscard]] Worker& worker() { return worker_; }

  void receive(NodeId from, JobMessage message, Instant now);
  void on_lost(NodeId peer, Instant now);

  // Also to be called when a member has gone down. `view` must last until the next call.
  void set_fleet(FleetState fleet, const FleetView& view, Instant now);

  // For a job of several rounds that was submitted here. A `local` one has reached no other node.
  void end_job(StageId job, bool local);

  void tick(Instant now);
  [[nodiscard]] Instant next_tick() const;

  // To be called after any of the above. Messages between the three parts are delivered here.
  [[nodiscard]] JobOutput take_output(Instant now);

 private:
  NodeId self_;
  Term term_{};
  std::vector<NodeId> peers_;
  Owner owner_;
  Worker worker_;
  std::optional<Scheduler> scheduler_;
};

}  // namespace gridfold
