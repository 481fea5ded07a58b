// Carries out a worker's effects with the store, the engine and the pools. Used on the event loop's thread.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "agent/net/network.hpp"
#include "agent/node/copies/kept_input.hpp"
#include "agent/node/jobs/census.hpp"
#include "agent/node/jobs/inbox.hpp"
#include "agent/node/jobs/outgoing_pieces.hpp"
#include "agent/node/jobs/pinned_stage.hpp"
#include "agent/node/jobs/task_pool.hpp"
#include "agent/node/jobs/warm_input.hpp"
#include "agent/node/standing/digest_taker.hpp"
#include "agent/worker/effects.hpp"

namespace gridfold {

class Eraser;

// None is called from within `perform`.
struct TaskRunnerEvents {
  std::function<void(StageId stage, const WorkerEvent& event)> answer;

  // `on_settled` may be empty.
  std::function<Ticket(JobEnvelope envelope, std::function<void()> on_settled)> send;

  // Unlike the others, this is called from within `perform`.
  std::function<void(NodeId to, Ticket ticket)> cancel;

  std::function<void()> deleted;  // The store may have fewer rows or tables.
};

class TaskRunner {
 public:
  TaskRunner(NodeId self, EventLoop& loop, Store& store, const CopyBook& copies, MemoryBudget& budget,
             ProgramHost& programs, TaskPoolOptions options, TaskRunnerEvents events);

  ~TaskRunner();

  // `inbox` is the stage's where this node owns it, else null.
  void perform(WorkerEffect effect, const std::shared_ptr<Inbox>& inbox);

  [[nodiscard]] bool runs_tasks() const;

 private:
  // The folds of one partial. A drain fixes them at once, as its coverage is fixed, and waits for those that are out.
  struct Gathering {
    std::uint32_t absorbing = 0;  // Folds that runs apart have yet to give back.
    std::optional<effect::Drain> drain;
    std::vector<ChargedFold> folds;
  };
  struct OpenStage {
    std::shared_ptr<Inbox> inbox;
    std::shared_ptr<const PinnedStage> pinned;          // Null for a survey or a trial, and until it is pinned.
    std::map<NodeId, std::shared_ptr<KeptInput>> kept;  // By holder.
    std::shared_ptr<WarmInput> warm;                    // In a round.
    bool runs_programs = false;

    // The combined output is all of these. A running task takes one from `idle`, and adds `accepted` to it. One
    // that runs apart gives it back before it begins, so that cancelling it holds nothing up.
    std::vector<ChargedFold> idle;
    std::vector<ChargedFold> accepted;
    std::shared_ptr<Gathering> gathering = std::make_shared<Gathering>();

    std::shared_ptr<std::atomic<bool>> released = std::make_shared<std::atomic<bool>>(false);
    std::map<RunId, std::shared_ptr<std::atomic<bool>>> cancelled;               // A flag for each run under way.
    std::map<std::pair<NodeId, std::uint64_t>, std::optional<Ticket>> shipping;  // By taker and attempt; once read.
    std::map<RunId, ChargedFold> unsettled;
    std::map<Wave, ChargedFold> reduced;
    std::map<Wave, OutgoingPieces> drained;
    std::map<Wave, MemoryCharge> unsent;  // For drained pieces, until they have arrived.
    std::vector<ChargedFold> for_inbox;   // The owner's own output, which is never encoded.
    std::vector<std::uint64_t> digests;   // Taken before it was pinned.
  };
  using StagePtr = std::shared_ptr<OpenStage>;
  using ReadTask = std::function<Result<std::vector<TaskStep>>(const ChargedFold& reader)>;
  struct TaskRun;
  struct Sending;

  void perform(StageId id, const StagePtr& stage, effect::Pin& pin);
  void perform(StageId id, const StagePtr& stage, effect::RunOwn& own);
  void perform(StageId id, const StagePtr& stage, effect::RunBorrowed& borrowed);
  void perform(StageId id, const StagePtr& stage, effect::Ship& ship);
  void perform(StageId id, const StagePtr& stage, effect::Unship& unship);
  void perform(StageId id, const StagePtr& stage, effect::Merge& merge);
  void perform(StageId id, const StagePtr& stage, effect::Drain& drain);
  void perform(StageId id, const StagePtr& stage, effect::Send& send);
  void perform(StageId id, const StagePtr& stage, effect::Release& release);
  void perform(StageId job, const StagePtr& none, effect::Forget& forget);
  static void perform(StageId id, const StagePtr& stage, effect::Settle& settle);
  static void perform(StageId id, const StagePtr& stage, effect::Cancel& cancel);

  [[nodiscard]] bool warm_up(StageId id, const StagePtr& stage, effect::Pin& pin);
  static void stop(OpenStage& stage);
  void take_digests(StageId id, const StagePtr& stage, effect::Pin pin);
  void take_census(StageId id, const StagePtr& stage, wire::BriefT brief);
  void start_deletion(StageId id, const StagePtr& stage, ByteView encoded);
  void erase_some(StageId id, const StagePtr& stage, const std::shared_ptr<Eraser>& eraser);
  void try_stage(StageId id, const StagePtr& stage, wire::BriefT brief);
  void run(StageId id, const StagePtr& stage, RunId run, bool apart, ReadTask read);
  void send_shares(StageId id, const StagePtr& stage, const std::shared_ptr<Sending>& sending);
  void take_back(StageId id, const StagePtr& stage, Gathering& gathering, Result<ChargedFold> combined);
  void drain_folds(StageId id, const StagePtr& stage, const effect::Drain& drain, std::vector<ChargedFold> folds);
  [[nodiscard]] static Checkpoint unless_cancelled(const std::shared_ptr<std::atomic<bool>>& flag) {
    return [flag] { return *flag ? fail(Errc::cancelled, "the work was cancelled") : Result<>(); };
  }
  [[nodiscard]] ChargedFold take_fold(OpenStage& stage);
  [[nodiscard]] TaskPool& pool_for_tasks(const OpenStage& stage);
  [[nodiscard]] TaskPool& pool_for_output(const OpenStage& stage);
  [[nodiscard]] bool is_crowded(const OpenStage& stage) const;
  [[nodiscard]] bool is_open(StageId id, const StagePtr& stage) const;
  void answer(StageId id, const StagePtr& stage, const WorkerEvent& event);

  NodeId self_;
  EventLoop& loop_;
  Store& store_;
  const CopyBook& copies_;
  MemoryBudget& budget_;
  ProgramHost& programs_;
  TaskRunnerEvents events_;
  PartialCache cache_;
  std::map<StageId, StagePtr> stages_;
  std::map<JobName, std::shared_ptr<WarmInput>> warm_;
  CensusTaker census_;
  standing::DigestTaker digests_{store_};
  TaskPool compute_;
  TaskPool for_programs_;  // Any work there may hang, so each gets a thread. The worker bounds how much there is.
  TaskPool reading_;       // Apart, so that a slow or capped node still pins and lends at once.
};

}  // namespace gridfold
