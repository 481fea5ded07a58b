// One stage at its owner: offered to whoever coordinates, then followed until every member's tasks are in.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "agent/owner/coverage_book.hpp"
#include "agent/owner/job_report.hpp"
#include "coordinator/merging/merge_shape.hpp"
#include "schema/job_message.hpp"

namespace gridfold {

struct StageOrder {
  StageId id{};
  wire::BriefT brief;
  std::string policy;
  MergeShape merge = MergeShape::automatic;
  bool partial = false;
  bool local = false;
  std::set<NodeId> left_out;  // Found missing by an earlier run.
};

// What was merged is of no use, but a new run of the stage may succeed.
struct Rerun {
  std::string reason;
  std::set<NodeId> left_out;
  bool lost_a_node = false;  // Otherwise no node is to blame, and the next run may fare no better.
};

using StageEnding = std::variant<JobReport, Rerun, Error>;

struct OwnerOutput {
  std::vector<JobEnvelope> messages;
  std::vector<std::pair<StageId, Bytes>> pieces;  // To be merged, before any ending of their stage is acted on.
  std::vector<std::pair<StageId, StageEnding>> endings;
};

// Safety rests on the coverage book alone. Notices of lost links and nodes only end a wait sooner than the timeout.
class OwnedStage {
 public:
  // `output` outlives it.
  OwnedStage(NamedNode self, StageOrder order, Instant now, OwnerOutput& output);

  [[nodiscard]] bool is_over() const { return over_; }

  // Call it again where an offer may have been lost.
  void offer_to(const NamedNode& coordinator, Instant now);

  void receive(NodeId from, JobBody body, Instant now);
  void tick(Instant now);
  [[nodiscard]] Instant next_tick() const { return check_at_; }
  void end(StageEnding ending);

 private:
  enum class Standing : std::uint8_t {
    present,
    gone,     // All its tasks are in; it runs no more for others.
    missing,  // The answer lacks its tasks.
  };
  struct Member {
    std::string name;
    Instant heard{};
    Standing standing = Standing::present;
  };

  void on_roster(const wire::RosterT& roster, Instant now);
  void on_partial(NodeId from, wire::PartialT& partial, Instant now);
  void lose(const std::vector<NodeId>& nodes, std::string_view how);
  void withdraw(NodeId taker);
  void send_offer();
  void end_if_complete();
  [[nodiscard]] std::string name_of(NodeId node) const;
  [[nodiscard]] Duration timeout() const { return std::chrono::milliseconds(order_.brief.timeout_ms); }
  void send(NodeId to, JobBody body) { output_.messages.push_back({to, {order_.id, std::move(body)}}); }

  NamedNode self_;
  StageOrder order_;
  OwnerOutput& output_;
  bool over_ = false;

  std::optional<NamedNode> coordinator_;
  std::map<NodeId, Instant> offered_;  // Coordinators, whose silence counts from the offer.
  std::map<NodeId, Member> members_;   // Empty until a roster comes.
  CoverageBook book_;
  JobReport report_;
  Instant progress_at_;
  Instant check_at_;
};

}  // namespace gridfold
