// The stages that were submitted at this node, carried through changes of coordinator.
// A state machine: messages and the time come in; messages, pieces to merge and endings go out.
#pragma once

#include <map>
#include <optional>

#include "agent/owner/owned_stage.hpp"

namespace gridfold {

class Owner {
 public:
  explicit Owner(NamedNode self) : self_(std::move(self)) {}
  Owner(const Owner&) = delete;
  Owner& operator=(const Owner&) = delete;

  // Every submitted stage gets exactly one ending.
  void submit(const StageOrder& order, Instant now);
  void cancel(StageId id);

  // Tells a node that no further round of the job will come.
  void end_job(StageId job, NodeId node) { output_.messages.push_back({node, {job, wire::CloseT{}}}); }

  // The stage that has this run open, if any has.
  [[nodiscard]] std::optional<StageId> stage_of(StageId run) const;

  // Of pieces that are held back.
  [[nodiscard]] std::uint64_t held_encoded_bytes() const;

  // May be called when nothing has changed.
  void set_coordinator(std::optional<NamedNode> coordinator, Term term, Instant now);

  // Takes Roster, Partial, Alive, Forgotten and Failed.
  void receive(NodeId from, JobMessage message, Instant now);

  // Messages to or from `peer` may have been lost.
  void on_lost(NodeId peer, Instant now);

  void tick(Instant now);
  [[nodiscard]] Instant next_tick() const;

  [[nodiscard]] OwnerOutput take_output();

 private:
  void offer_all(Instant now);

  NamedNode self_;
  std::optional<NamedNode> coordinator_;
  Term term_{};
  OwnerOutput output_;
  std::map<StageId, OwnedStage> stages_;
};

}  // namespace gridfold
