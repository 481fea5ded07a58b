// A stage's computation, as the rest of the node sees it: splits in, partials between nodes, rows out.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/columns/codec.hpp"
#include "agent/columns/column.hpp"
#include "agent/columns/table.hpp"
#include "schema/result.hpp"

namespace gridfold {

class MemoryBudget;

using PieceSink = std::function<Result<>(Bytes piece)>;
using BatchSink = std::function<Result<>(const Batch& rows)>;
using Checkpoint = std::function<Result<>()>;
using Counters = std::map<std::string, std::int64_t>;
using RowSource = std::function<Result<>(const BatchSink& sink)>;

[[nodiscard]] inline PieceSink append_to(std::vector<Bytes>& pieces) {
  return [&pieces](Bytes piece) {
    pieces.push_back(std::move(piece));
    return Result<>();
  };
}

// The result so far of some of a stage's splits. One thread uses it at a time; after an error it is only destroyed.
// The final rows and their order do not depend on how splits were dealt among folds, or on the order of any calls.
class Fold {
 public:
  virtual ~Fold() = default;

  // `split` may come from a peer, and is checked as it is decoded.
  [[nodiscard]] virtual Result<> map(const Split& split) = 0;

  // After the last split of each task. A fold that maps whole tasks works here, and calls `go_on` as `finish` does.
  [[nodiscard]] virtual Result<> end_task(const Checkpoint& /*go_on*/) { return {}; }

  // False where a split with these bounds, one for each of Scan::ranked, cannot change the result, and need not be
  // read.
  [[nodiscard]] virtual bool may_need(std::span<const ColumnRange> /*bounds*/) const { return true; }

  // Adds a piece that a fold of the same stage drained, on any node.
  [[nodiscard]] virtual Result<> merge(ByteView piece) = 0;

  // Adds a fold of the same Stage object, without encoding it.
  [[nodiscard]] virtual Result<> absorb(std::unique_ptr<Fold> other) = 0;

  // Gives up the contents as pieces of at most kMaxPieceBytes, none if there is nothing, and is then as new.
  [[nodiscard]] virtual Result<> drain(const PieceSink& sink) = 0;

  // Once all is merged: Errc::bad_input where the plan assumed something of the data that is not so. See
  // Planned::fallbacks.
  [[nodiscard]] virtual Result<> confirm() { return {}; }

  // After that has failed: a plan that allows for what it found, if there is one, to try before any fallback.
  [[nodiscard]] virtual Bytes amended_plan() const { return {}; }

  // Whether its pieces sum readings up, rather than repeat them. Before the first drain, whether they may.
  [[nodiscard]] virtual bool is_summary() const { return false; }

  // Takes in the rows of the next of the jobs whose answers `finish` needs: see Planned::inputs.
  [[nodiscard]] virtual Result<> take_input(const RowSource& /*input*/) {
    return fail(Errc::corrupt, "this kind of job takes no other's answer");
  }

  // Any call can work for long. It then calls `go_on` now and again, and ends with its error.
  virtual void watch(const Checkpoint& /*go_on*/) {}

  // Gives the job's rows, in order. The fold is spent afterwards.
  [[nodiscard]] virtual Result<> finish(const BatchSink& sink) = 0;

  // After `finish`: what a user's programs have counted.
  [[nodiscard]] virtual Counters counters() const { return {}; }

  // What the contents take in memory, or would if none were spilled. Constant time.
  [[nodiscard]] virtual std::uint64_t bytes() const = 0;
};

// An answer that needs no job.
struct Listing {
  std::vector<Field> fields;
  Batch rows;
};

// A piece is a batch of these columns, encoded by piece.hpp. Rows that agree in the first `key_columns` become one row
// when they are merged; where there are none, rows stay apart or there is only one.
struct PartialShape {
  std::vector<Type> types;
  std::size_t key_columns = 0;
};

// A stage's own bounds on the size of its tasks. One split may pass them.
struct TaskGrain {
  std::uint64_t least_bytes = 0;
  std::uint64_t most_rows = UINT64_MAX;
};

// A checked plan, ready to run. Immutable, so threads share it. It outlives its folds.
class Stage {
 public:
  virtual ~Stage() = default;
  [[nodiscard]] virtual const Scan& scan() const = 0;
  [[nodiscard]] virtual const std::vector<Field>& result_fields() const = 0;
  [[nodiscard]] virtual PartialShape partial_shape() const = 0;
  [[nodiscard]] virtual TaskGrain grain() const { return {}; }

  // Why this node cannot run tasks of the stage. The job fails if it has any, and otherwise it is lent none.
  [[nodiscard]] virtual Result<> check_can_map() const { return {}; }

  // Lets nodes cache the partial of each split, for a stage where nothing decides that partial but the split, the bytes
  // of the plan, and what this gives.
  [[nodiscard]] virtual std::optional<std::string> cache_context() const { return std::nullopt; }

  // Whether a drain finishes the series at hand. It then pays to move no task, and to drain a node's folds only once.
  [[nodiscard]] virtual bool finishes_series() const { return false; }

  // The fold charges what it holds to `budget`, which outlives it, and spills what does not fit.
  [[nodiscard]] virtual std::unique_ptr<Fold> make_fold(MemoryBudget& budget) const = 0;
};

}  // namespace gridfold
