// Stands between the network and a node's job roles, and lets in only what an operator has asked for.
//
// A stage's brief travels inside its owner's signature. Anyone may replay that, but a stage's output goes only to its
// owner until a Lend or a Route says otherwise. Those wait until the owner itself vouches that the stage is running,
// so no clock is trusted and nothing need be remembered across a restart. A deletion does not even start before.
// An owner that is only a member must also show an operator's mandate.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <vector>

#include "coordinator/trust/mandate.hpp"
#include "schema/job_message.hpp"

namespace gridfold {

struct JobArrival {
  NodeId from{};
  JobMessage message;
};

struct JobPassage {
  std::vector<JobArrival> deliver;  // To the job roles.
  std::vector<JobEnvelope> send;
  std::vector<wire::BriefT> accepted;  // Of stages that are new here, and of each counted run.
  std::vector<Error> refused;
};

class JobGate {
 public:
  struct Stages {
    std::function<bool(StageId)> is_owned;  // Submitted here, and not over.
    std::function<bool(StageId)> is_open;   // At this node's worker.
  };

  JobGate(const Trust& trust, Stages stages, Mandates::Means means = {})
      : trust_(trust), stages_(std::move(stages)), mandates_(trust, std::move(means)) {}

  // For each message to another node. It signs this node's own briefs, and may give a question to send as well.
  [[nodiscard]] std::optional<JobEnvelope> prepare(JobMessage& message);

  [[nodiscard]] JobPassage receive(NodeId from, JobMessage message);
  [[nodiscard]] JobPassage on_lost(NodeId peer);
  [[nodiscard]] JobPassage on_record_change();

  // Closes the stages under the mandate of `job`, which `signed_order` must name.
  [[nodiscard]] Result<JobPassage> take_cancellation(std::uint32_t job, ByteView signed_order);

 private:
  struct Known {
    NodeId owner{};
    NodeId issuer{};        // Of its mandate, or else the owner.
    std::uint32_t job = 0;  // Under a mandate.
    Bytes warrant;          // The hash of the one that opened the stage. The worker keeps that brief.
    Bytes audited;          // The same of the last one that was accepted, perhaps in an earlier run.
    bool cancelled = false;
    bool counted = false;  // As one of the mandate's runs.
    bool asked = false;
    bool vouched = false;
    std::vector<JobArrival> held;

    [[nodiscard]] bool awaits_start() const { return !held.empty() && held.front().message.is<wire::StartT>(); }
  };

  void seal(StageId stage, wire::BriefT& brief);
  [[nodiscard]] Result<> unseal(StageId stage, wire::BriefT& brief) const;
  [[nodiscard]] Result<Order> warrant_of(const wire::BriefT& brief) const;
  [[nodiscard]] Result<> check_mandate(JobArrival& arrival, Known& known);
  void close_void_stages(JobPassage& passage) const;
  void take_brief(JobArrival arrival, JobPassage& passage);
  void take_vouch(const JobArrival& arrival, JobPassage& passage);
  void take_diversion(JobArrival arrival, JobPassage& passage);
  [[nodiscard]] std::optional<JobEnvelope> ask_owner(StageId stage);
  void forget_oldest();

  const Trust& trust_;
  Stages stages_;
  Mandates mandates_;
  Order last_signed_;  // A stage's Starts go out together, under one signature.
  Bytes last_warrant_;
  std::map<StageId, Known> known_;
  std::deque<StageId> ages_;
  std::deque<JobArrival> early_;  // Signed by a node that has joined since this node's record.
};

}  // namespace gridfold
