// The coordinator's part in jobs: starts each offered stage on every member, and moves tasks while it runs.
// A state machine. It stores nothing: after an election the owners offer again and the workers report again.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "coordinator/fleet/fleet_view.hpp"
#include "coordinator/jobs/merge_desk.hpp"
#include "coordinator/jobs/stage_board.hpp"
#include "schema/job_message.hpp"

namespace gridfold {

inline constexpr std::uint32_t kMaxScheduledStages = 256;  // In the whole fleet; a further offer is refused.

// Lives for one term of office. `fleet` outlives it.
class Scheduler {
 public:
  Scheduler(Term term, const FleetView& fleet) : term_(term), fleet_(fleet) {}

  [[nodiscard]] Term term() const { return term_; }

  // Also to be called when a member has gone down or come up.
  void set_members(std::vector<NamedNode> members, Instant now);

  // Takes Offer, Report and Close.
  void receive(NodeId from, const JobMessage& message, Instant now);

  // Messages to or from `peer` may have been lost.
  void on_lost(NodeId peer, Instant now);

  void tick(Instant now);
  [[nodiscard]] Instant next_tick() const;

  // After a `tick`, read the clock anew for `now`: the difference is taken for what planning cost.
  [[nodiscard]] std::vector<JobEnvelope> take_messages(Instant now);

 private:
  struct Scheduled {
    wire::BriefT brief;
    wire::RosterT roster;
    ChosenPolicy policy;
    StageBoard board;
    TrafficCap traffic;
    MergeDesk desk;
    Instant plan_at = kNever;
    Instant rest_until{};
    Instant muster_ends = kNever;  // Until then, nothing moves unless every worker has reported.
    std::uint64_t plans = 0;
    std::set<NodeId> only;
    bool inherited = false;     // From an earlier coordinator.
    std::set<NodeId> reported;  // Only these can have lent, borrowed or merged under this one.

    bool remove(NodeId node);  // False where it took no part.
    [[nodiscard]] bool asks(NodeId node) const { return only.empty() || only.contains(node); }
    [[nodiscard]] NodeId owner() const { return NodeId{brief.owner}; }
  };

  void on_offer(NodeId from, StageId id, const wire::OfferT& offer, Instant now);
  void send_roster(StageId id, Scheduled& stage, Instant now);
  [[nodiscard]] Result<> open(StageId id, const wire::OfferT& offer);
  void start(StageId id, const Scheduled& stage, NodeId node);
  void on_report(NodeId from, StageId id, Scheduled& stage, const wire::ReportT& report, Instant now);
  void close(StageId id);
  [[nodiscard]] static bool awaits_first_reports(Scheduled& stage, const StageView& view, Instant now);
  void plan(StageId id, Scheduled& stage, Instant now);
  void renew_loans(StageId id, Scheduled& stage, const StageView& view);
  void order_backups(StageId id, Scheduled& stage, StageView view);
  void send(NodeId to, StageId id, JobBody body) { outbox_.push_back({to, {id, std::move(body)}}); }

  Term term_;
  const FleetView& fleet_;
  std::vector<NamedNode> members_;
  std::map<StageId, Scheduled> stages_;
  std::vector<JobEnvelope> outbox_;

  std::optional<Instant> planning_since_;
  Duration latest_rest_{};
  Instant rest_until_{};
};

}  // namespace gridfold
