// A holder's account of its own tasks in one stage: which wait, which run where, and the one attempt that counts.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "agent/worker/warm_jobs.hpp"
#include "schema/job_message.hpp"

namespace gridfold {

struct TaskSize {
  std::uint64_t bytes = 0;
  std::uint64_t rows = 0;
  std::uint8_t kept_by = 0;  // A bit for each of Mobility::keepers that has all its input.
  bool cached = false;  // Its output is ready on the holder. It has no bytes, never moves, and says nothing of speed.
};

// How a holder's tasks may move.
struct Mobility {
  static constexpr std::size_t kMaxKeepers = 8;
  std::vector<NodeId> keepers;
  bool stays = false;            // They never leave the node.
  std::shared_ptr<WarmJob> job;  // In a round. The ledger reads it, and keeps it up to date.
};

// A task that has left the queue this often is lent no more, and the stage fails if it fails again at home.
inline constexpr std::uint32_t kMaxAttempts = 3;
inline constexpr std::uint32_t kMaxBackups = 3;  // Of one task, beside those attempts.

// However small the tasks, each loan costs messages and a place in every report. Further orders are left unfilled.
inline constexpr std::uint32_t kMaxLoansPerTaker = 64;

// A taker may decline an input because it is full just then. One that declines or fails this many in a row is shunned.
inline constexpr std::uint32_t kMaxTakerFailures = 3;

class TaskLedger {
 public:
  // An attempt that was under way when another was accepted.
  struct Loser {
    NodeId runner;
    wire::Attempt attempt;
    bool in_transit;
  };

  // `snapshot` tells this set of tasks from any other that the node pins for the same stage, as after a restart.
  TaskLedger(NodeId self, std::uint64_t snapshot, std::span<const TaskSize> tasks, Mobility mobility = {});

  [[nodiscard]] std::uint64_t snapshot() const { return snapshot_; }
  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(tasks_.size()); }
  [[nodiscard]] TaskSize size_of(std::uint32_t task) const { return tasks_[task].size; }
  [[nodiscard]] std::uint32_t queued_tasks() const { return static_cast<std::uint32_t>(queue_.size()); }
  [[nodiscard]] std::uint32_t queued_cached_tasks() const { return queued_cached_; }
  [[nodiscard]] std::uint32_t next_here() const { return queue_.front(); }  // Where any is queued.
  [[nodiscard]] std::uint64_t queued_bytes() const { return queued_bytes_; }

  [[nodiscard]] bool stays() const { return mobility_.stays; }
  [[nodiscard]] bool is_kept_by(NodeId taker, std::uint32_t task) const;
  [[nodiscard]] std::vector<std::uint32_t> keepers_of_next_loan() const;

  // Starts an attempt at the next task on the holder itself. Tasks that failed come first. Unless the attempt's output
  // is kept `apart`, nothing can take its place.
  [[nodiscard]] std::optional<wire::Attempt> start_here(bool apart);

  // Starts an attempt at the last task on `taker`, unless that is among the `failed_takers`.
  // In a round it is the task that costs least to move, and a renewal lends only what `standing_loans` lists.
  [[nodiscard]] std::optional<wire::Attempt> lend(NodeId taker, Instant now, bool renewal = false);

  // Starts a further attempt at a task that is under way elsewhere. `runner` may be the holder.
  [[nodiscard]] std::optional<wire::Attempt> back_up(std::uint32_t task, NodeId runner, Instant now);

  void mark_delivered(NodeId taker, const wire::Attempt& attempt, Instant now);

  // Accepts `attempt` if it is running on `runner`, and says so again if it was accepted before and the verdict lost.
  // At most one attempt at a task is accepted, unless forfeited.
  [[nodiscard]] wire::VerdictT judge(NodeId runner, const wire::Attempt& attempt);
  [[nodiscard]] std::vector<Loser> take_losers() { return std::exchange(losers_, {}); }

  // Ends `attempt`, if it is running on `runner`. A task with no attempt left under way is queued again.
  void retry(NodeId runner, const wire::Attempt& attempt);

  // The same for all that is running on `taker`.
  void recall(NodeId taker);

  // Like `recall`, and also for the tasks accepted from `taker` that are not in `covered`.
  void forfeit(NodeId taker, std::span<const wire::TaskSpan> covered);

  [[nodiscard]] bool is_current(NodeId runner, const wire::Attempt& attempt) const;
  [[nodiscard]] bool is_accepted(NodeId runner, const wire::Attempt& attempt) const;
  [[nodiscard]] bool is_last_chance(std::uint32_t task) const;
  [[nodiscard]] bool was_tried(std::uint32_t task) const { return tasks_[task].attempts > 0; }
  [[nodiscard]] bool lends_to(NodeId taker) const { return lent_.contains(taker); }
  [[nodiscard]] std::vector<wire::Loans> loans() const;
  [[nodiscard]] std::vector<wire::StandingLoans> standing_loans() const;
  [[nodiscard]] const std::set<NodeId>& failed_takers() const { return failed_takers_; }

  // The attempts at the tasks that may be backed up, in the order in which each runner was given them.
  [[nodiscard]] std::vector<wire::OpenAttempt> open_attempts(Instant now) const;

  // The takers for which there is nothing more, each given once after its latest loan.
  [[nodiscard]] std::vector<NodeId> take_spent_takers();

  [[nodiscard]] std::uint32_t take_retries() { return std::exchange(retries_, 0); }

 private:
  struct Task {
    TaskSize size;
    NodeId winner{};
    std::uint32_t winning_number = 0;  // 0 until an attempt is accepted.
    std::uint32_t attempts = 0;
    std::uint8_t backups = 0;
    std::uint8_t moves_lost = 0;  // Losers on other nodes, whose input moved in vain.
  };
  struct Open {
    NodeId runner;
    std::uint32_t number;
    std::uint64_t order;  // Among all of this ledger's attempts.
    bool apart;
    std::optional<Instant> in_transit_since;
  };
  using OpenAttempts = std::multimap<std::uint32_t, Open>;  // By task.

  wire::Attempt begin(std::uint32_t task, NodeId runner, bool apart, std::optional<Instant> in_transit_since);
  [[nodiscard]] OpenAttempts::const_iterator find(std::uint32_t task, NodeId runner) const;
  [[nodiscard]] bool may_back_up(std::uint32_t task) const;
  [[nodiscard]] Whereabouts whereabouts(std::uint32_t task) const {
    return mobility_.job ? mobility_.job->tasks[task] : Whereabouts();
  }
  [[nodiscard]] std::deque<std::uint32_t>::const_iterator next_loan(NodeId taker) const;
  void note_winner(std::uint32_t task, NodeId runner);
  void end(OpenAttempts::const_iterator open);
  void give_up(std::uint32_t task, NodeId runner);
  void requeue(std::uint32_t task);

  NodeId self_;
  std::uint64_t snapshot_;
  Mobility mobility_;
  std::vector<Task> tasks_;
  std::deque<std::uint32_t> queue_;
  std::uint64_t queued_bytes_ = 0;
  std::uint32_t queued_cached_ = 0;
  OpenAttempts open_;  // At most one for a task on each runner.
  std::uint64_t begun_ = 0;
  std::map<NodeId, std::set<std::uint32_t>> lent_;  // Unfinished tasks, by taker; a taker stays until it is spent.
  std::set<NodeId> failed_takers_;
  std::map<NodeId, std::uint32_t> failures_in_a_row_;
  std::vector<Loser> losers_;
  std::uint32_t retries_ = 0;
};

}  // namespace gridfold
