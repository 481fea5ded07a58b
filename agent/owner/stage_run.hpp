// One run of a stage at its owner: offered to whoever coordinates, then followed until each member that it asks is
// settled or dropped.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "agent/owner/attendance.hpp"
#include "agent/owner/coverage_book.hpp"

namespace gridfold {

struct RunScope {
  StageId id{};
  std::set<NodeId> only;      // The members that are asked for their tasks; empty for all.
  std::set<NodeId> excluded;  // They take no part at all.
  bool helped = false;        // The members that are not asked may borrow tasks.
  bool plain = false;         // No task moves, and no reducer is used.
};

// What the runs of one stage share. It outlives them.
struct RunContext {
  NodeId self;
  StageOrder order;
  Attendance attendance;
  OwnerOutput& output;
  std::uint64_t network_bytes = 0;
  bool spoiled = false;  // What has been merged is of no use.
  std::optional<Error> error;
};

// Safety rests on the coverage book alone. Notices of lost links and nodes only end a wait sooner than the timeout.
class StageRun {
 public:
  StageRun(RunContext& context, RunScope scope, Instant now);

  // Call it again where an offer may have been lost.
  void offer_to(const NamedNode& coordinator, Instant now);

  void receive(NodeId from, JobMessage message, Instant now);
  void on_lost(NodeId peer);
  void tick(Instant now);
  [[nodiscard]] Instant next_tick() const { return check_at_; }

  [[nodiscard]] bool is_finished() const;
  [[nodiscard]] std::uint64_t held_encoded_bytes() const { return book_.held_encoded_bytes(); }

  // Tells the fleet. The run is only destroyed afterwards.
  void close();

 private:
  void on_roster(const wire::RosterT& roster, Instant now);
  void forget_former_members(const wire::RosterT& roster);
  void on_partial(NodeId from, wire::PartialT partial, std::shared_ptr<Unencoded> unencoded);
  void await_roster(Instant now);
  void dismiss(NodeId node, const Absence& absence);
  void act_on_news(Instant now);
  void send_offer();
  void send_forfeit(NodeId holder);
  [[nodiscard]] bool asks(NodeId node) const {
    return !left_out_.contains(node) && (scope_.only.empty() || scope_.only.contains(node));
  }
  [[nodiscard]] Duration timeout() const { return std::chrono::milliseconds(context_.order.brief.timeout_ms); }
  void send(NodeId to, JobBody body) { context_.output.messages.push_back({to, {scope_.id, std::move(body)}}); }

  RunContext& context_;
  RunScope scope_;
  std::set<NodeId> left_out_;  // Excluded from the start: they count from another run, or are missing.
  std::optional<NamedNode> coordinator_;
  std::map<NodeId, Instant> offered_;  // Coordinators, whose silence counts from the offer.
  bool has_roster_ = false;
  std::map<NodeId, Instant> heard_;     // The members that take part, and are not dismissed.
  std::set<NodeId> awaited_;            // Those that are asked, and neither settled nor dropped.
  std::set<NodeId> dismissed_;          // After they may have taken part.
  std::map<NodeId, Absence> absences_;  // Of dismissed nodes that did not answer.
  CoverageBook book_;
  Instant progress_at_;
  Instant check_at_;
};

}  // namespace gridfold
