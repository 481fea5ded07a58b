// Drives a node's job roles from the network, the clock and the task runner. Used on the event loop's thread.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "agent/node/jobs/job_admission.hpp"
#include "agent/node/jobs/job_roles.hpp"
#include "agent/node/jobs/task_runner.hpp"
#include "agent/node/membership.hpp"
#include "agent/node/reference_desk.hpp"
#include "coordinator/trust/job_gate.hpp"

namespace gridfold {

class JobHost {
 public:
  // `membership` is null for a node that is its own fleet; every stage must then be local.
  JobHost(EventLoop& loop, Store& store, const CopyBook& copies, ReferenceDesk& references, MemoryBudget& budget,
          ProgramHost& programs, Membership* membership, const NamedNode& self, TaskPoolOptions pool,
          const QueueSettings& queues);

  // `inbox` gets the stage's partials and then one ending.
  void submit(const StageOrder& order, std::shared_ptr<Inbox> inbox);
  void cancel(StageId stage);
  void end_job(StageId job, bool local);  // As JobRoles::end_job.

  [[nodiscard]] NodeId self() const { return self_; }  // On any thread.

  void on_message(NodeId from, ByteView bytes);
  void on_lost(NodeId peer);
  void on_fleet_change();

  void on_load(const LoadSample& sample);
  [[nodiscard]] Result<> take_cancellation(std::uint32_t job, ByteView signed_order);  // As JobGate's.

  [[nodiscard]] const Worker& worker() { return roles_.worker(); }
  [[nodiscard]] auto speeds() { return roles_.worker().speeds(); }
  [[nodiscard]] bool runs_tasks() const { return runner_.runs_tasks(); }

 private:
  struct Owned {
    std::shared_ptr<Inbox> inbox;
    bool exported = false;
    std::uint64_t traffic = 0;
  };

  Ticket send(JobEnvelope envelope, std::function<void()> on_settled = {});
  void let_in(JobPassage passage);
  void count_traffic(const JobMessage& message, std::size_t bytes, bool received);
  void tick();

  // Carries out all that the roles have asked for.
  void settle();
  void deliver(Inbox& inbox, Piece piece);
  void perform(WorkerEffect effect);
  [[nodiscard]] bool attach_references(effect::Pin& pin);
  void pin_after_fetch(WorkerEffect effect);
  void hand_over(WorkerEffect effect);
  void finish(StageId stage, StageEnding ending);

  EventLoop& loop_;
  WaitingPieces waiting_;
  MemoryCharge held_back_;
  Membership* membership_;
  ReferenceDesk& references_;
  NodeId self_;
  JobRoles roles_;
  std::optional<JobGate> gate_;  // With a membership.
  std::map<StageId, Owned> owned_;
  std::map<StageId, std::uint64_t> unreported_traffic_;
  AuditedJobs audited_;
  std::map<StageId, WorkerEffect> unpinned_;  // They wait for a reference table that this node has yet to hear of.
  Alarm alarm_;
  TaskRunner runner_;
};

}  // namespace gridfold
