// What a kind of several rounds adds to the job interface: how a node prepares its input, once, and a script that runs
// the rounds from the owner.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "agent/engine/fold.hpp"

namespace gridfold {

using SplitSink = std::function<Result<>(Split split)>;

// Turns a node's snapshot into the splits that every round maps. Their columns are the kind's own, and need not be
// equally long; `rows` counts the readings behind them. Each call should be about as short as a task.
class Preparation {
 public:
  virtual ~Preparation() = default;

  // Takes a split of the first round's scan.
  [[nodiscard]] virtual Result<> add(Split split, const SplitSink& sink) { return sink(std::move(split)); }

  // Is called after the last of those, until it gives true.
  [[nodiscard]] virtual Result<bool> finish_some(const SplitSink& /*sink*/) { return true; }
};

// `stage` is from the kind's `load`, and outlives the result. Where the splits are `disjoint`, no two of them span the
// same time of one series. A kind that scans no table is prepared on the owner alone, and the others borrow its tasks.
using Prepare = Result<std::unique_ptr<Preparation>> (*)(const Stage& stage, bool disjoint, MemoryBudget& budget);

struct Round {
  Bytes plan;                      // With the state that has changed.
  std::uint32_t most_to_come = 0;  // Rounds after this one, over which moving a task may pay.
  bool shows_readings = false;     // The plan repeats some, which the owner's own table may forbid.
};

class Rounds {
 public:
  virtual ~Rounds() = default;

  // The round's rows, to be read once. They may outlive this object. The script must pass any error on.
  [[nodiscard]] virtual Result<RowSource> run(const Round& round) = 0;

  // Adds a prepared split, which the owner itself maps in every later round.
  [[nodiscard]] virtual Result<> keep(Split split) = 0;
};

struct RoundsAnswer {
  std::vector<Field> fields;
  RowSource rows;
};

// Is called again from the start where the input has changed between two rounds.
using RoundScript = std::function<Result<RoundsAnswer>(Rounds& rounds)>;

}  // namespace gridfold
