// One stage at its owner. A first run asks every member; further runs, beside it, ask only those whose work was lost
// or who were not there. Each member's tasks count from exactly one run.
#pragma once

#include <map>
#include <optional>

#include "agent/owner/stage_run.hpp"

namespace gridfold {

inline constexpr std::size_t kMaxOpenRuns = 4;  // Each is open on many workers; a further one waits for its turn.

class OwnedStage {
 public:
  // `output` outlives it.
  OwnedStage(const NamedNode& self, StageOrder order, Instant now, OwnerOutput& output);
  OwnedStage(const OwnedStage&) = delete;
  OwnedStage& operator=(const OwnedStage&) = delete;

  [[nodiscard]] bool is_over() const { return over_; }
  [[nodiscard]] bool has_run(StageId run) const { return runs_.contains(run); }
  [[nodiscard]] std::uint64_t held_encoded_bytes() const;

  // Call it again where an offer may have been lost.
  void offer_to(const NamedNode& coordinator, Instant now);

  // `message` is of one of its runs.
  void receive(NodeId from, JobMessage message, Instant now);
  void on_lost(NodeId peer);
  void tick(Instant now);
  [[nodiscard]] Instant next_tick() const;
  void end(StageEnding ending);

 private:
  void start_run(RunScope scope, Instant now);
  void start_full_run(Instant now);
  void close_runs();
  void advance(Instant now);
  [[nodiscard]] Instant next_call() const;

  RunContext context_;
  std::optional<NamedNode> coordinator_;
  std::map<StageId, StageRun> runs_;
  std::uint64_t runs_started_ = 0;
  bool over_ = false;
};

}  // namespace gridfold
