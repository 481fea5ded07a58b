// Where `flow` means a stage's tasks to run: the earliest end that whole tasks allow, and the moves that reach it.
#pragma once

#include <vector>

#include "coordinator/placement/policy.hpp"

namespace gridfold {

struct FlowPlan {
  double seconds = 0;  // Until the last output is with the owner, as is `seconds_unmoved`.
  double seconds_unmoved = 0;
  double moved_bytes = 0;

  // Each holder's moves stand together, and the holders that need most of their uplink come first.
  std::vector<Move> moves;
};

// Moves only what a holder could not finish in time, within `StageView::movable_bytes`, and nothing for a slight gain.
[[nodiscard]] FlowPlan plan_flow(const StageView& view);

// The most bytes that the node could take on within `deadline`, by its processor and its downlink. May be negative.
[[nodiscard]] double room_within(const NodeLoad& node, double deadline);

// The way from a holder to one taker, for the holder's tasks.
class Path {
 public:
  Path(const StageView& view, std::size_t from, std::size_t to);

  [[nodiscard]] std::size_t to() const { return to_; }

  // From the order to the end of one task, with both nodes and their links free. The input's time on the
  // taker's downlink counts once more, so that of two takers the one whose link could stall and catch up comes first.
  [[nodiscard]] double seconds() const { return seconds_; }

  // How many more tasks can take it and end within `deadline`, once other moves have taken `sent` bytes out of the
  // holder and `received` bytes into the taker. Below 1, and perhaps negative, for none.
  [[nodiscard]] double capacity(const StageView& view, double deadline, double sent, double received) const;

 private:
  std::size_t from_;
  std::size_t to_;
  double task_bytes_;
  double rate_ = 0;
  double fixed_seconds_ = 0;  // The loan's messages, the task's run and the delivery of its output.
  double seconds_ = 0;
};

}  // namespace gridfold
