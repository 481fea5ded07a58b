// One stage on one worker: its own tasks, those it lends and borrows, and what it tells the coordinator and the owner.
#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <set>

#include "agent/worker/attempt_log.hpp"
#include "agent/worker/backup_gate.hpp"
#include "agent/worker/outflow.hpp"
#include "agent/worker/output_meter.hpp"
#include "agent/worker/reduction.hpp"
#include "agent/worker/speed_meter.hpp"
#include "coordinator/queueing/queue_policy.hpp"

namespace gridfold {

class StageWork {
 public:
  // `output` outlives it. `job` is null unless the stage is a round.
  StageWork(NodeId self, StageId id, const wire::BriefT& brief, std::shared_ptr<WarmJob> job, std::uint32_t slots,
            Instant now, WorkerOutput& output);

  [[nodiscard]] const std::string& kind() const { return kind_; }
  [[nodiscard]] bool is_over() const { return over_; }

  void receive(NodeId from, JobBody body, Instant now);
  void handle(const WorkerEvent& event, Instant now);
  void on_lost(NodeId peer, Instant now);

  [[nodiscard]] bool can_start_task() const;
  [[nodiscard]] Candidate next_task(const QueuedJob& job) const;  // Where one can start.
  [[nodiscard]] std::uint32_t queued_tasks() const;

  // The size that it gives is 0 for a cached task.
  LoggedAttempt start_task(RunId run, Instant now);

  // The share of its speed that the node gives to jobs. Reports allow for it, so that tasks leave a node that holds
  // them.
  void set_pace(double pace) { pace_ = pace; }

  // Does whatever the calls above, or the time, have made due.
  void advance(Instant now);
  [[nodiscard]] Instant next_tick() const { return std::min(report_at_, alive_at_); }

 private:
  static constexpr Duration kMinReportGap = std::chrono::milliseconds(10);

  struct Assignment {
    NodeId holder{};
    wire::Attempt attempt;
    TaskSize size;
    bool apart = true;
    Instant started{};
    Duration took{};

    [[nodiscard]] bool is(NodeId of, const wire::Attempt& other) const;
  };
  struct Borrowed {
    Assignment task;
    std::vector<wire::InputSplitT> splits;
    std::uint64_t contents = 0;
  };

  void on(NodeId from, const wire::StartT& start, Instant now);
  void on(NodeId from, const wire::LendT& lend, Instant now);
  void on(NodeId from, wire::InputT& input, Instant now);
  void on(NodeId from, const wire::ClaimT& claim, Instant now);
  void on(NodeId from, const wire::VerdictT& verdict, Instant now);
  void on(NodeId from, const wire::SpentT& spent, Instant now);
  void on(NodeId from, const wire::ForfeitT& forfeit, Instant now);
  void on(NodeId from, const wire::RouteT& route, Instant now);
  void on(NodeId from, wire::PartialT& partial, Instant now);
  void on(NodeId from, const wire::CloseT& close, Instant now);

  void on(const event::Pinned& pinned, Instant now);
  void on(const event::Ran& ran, Instant now);
  void on(const event::Shipped& shipped, Instant now);
  void on(const event::Merged& merged, Instant now);
  void on(const event::Drained& drained, Instant now);
  void on(const event::Sent& sent, Instant now);
  void on(const event::Broke& broke, Instant now);

  void abandon_loans_from(NodeId holder);
  void measure(const Assignment& task, const event::Ran& ran, Instant now);
  void hand_out(NodeId runner, const wire::Attempt& attempt);
  [[nodiscard]] wire::VerdictT judge(NodeId runner, const wire::Attempt& attempt, Instant now);
  void cancel(NodeId holder, const wire::Attempt& attempt, Instant now);
  [[nodiscard]] double overdue_seconds(const Assignment& task, Instant now) const;
  void describe_attempts(wire::ReportT& report, Instant now);
  void ship();
  [[nodiscard]] bool has_more_to_come() const;
  [[nodiscard]] bool is_busy() const;
  Reduction& reduction(Wave wave) { return reductions_.try_emplace(wave, wave, port_).first->second; }
  void describe_runs(wire::ReportT& report, Instant now) const;
  void report(Instant now);
  void report_by(Instant time) {
    report_at_ = coordinator_ ? std::min(report_at_, std::max({time, quiet_until_, rest_until_})) : kNever;
  }

  NodeId self_;
  NodeId owner_;
  std::string kind_;
  std::shared_ptr<WarmJob> job_;
  std::uint32_t slots_;
  StagePort port_;
  bool over_ = false;
  bool speculate_ = false;
  bool helper_ = false;

  // As a holder.
  std::optional<TaskLedger> ledger_;  // Once pinned.
  std::uint64_t contents_ = 0;
  BackupGate backup_gate_;
  std::deque<effect::Ship> unshipped_;
  std::uint32_t shipping_tasks_ = 0;
  std::uint64_t shipping_bytes_ = 0;

  // As a runner.
  std::deque<Borrowed> borrowed_;  // Also its own backups of tasks that it has lent.
  std::uint64_t borrowed_bytes_ = 0;
  std::map<RunId, Assignment> running_;
  std::map<RunId, Assignment> claimed_;
  std::set<NodeId> lenders_;  // Holders that may send more.
  std::set<NodeId> gone_;     // Nodes that the owner has given up, whose verdicts will never come.
  SpeedMeter speed_;
  double pace_ = 1;
  OutputMeter output_size_{slots_};

  // Towards the owner.
  Outflow outflow_;
  std::map<Wave, Reduction> reductions_;
  int alives_while_held_ = 0;
  bool was_busy_ = true;
  std::uint32_t owner_losses_ = 0;
  Duration alive_interval_;
  Instant alive_at_;

  // Towards the coordinator.
  std::optional<NodeId> coordinator_;
  Term term_{};
  std::uint32_t last_order_ = 0;
  std::uint64_t sent_bytes_ = 0;
  Instant opened_;
  Instant quiet_until_;
  Instant rest_until_{};
  Instant report_at_ = kNever;
};

}  // namespace gridfold
