// The operators that take in all their rows before they give any. The same one maps splits, merges partials, and
// runs later steps. Each charges what it holds to the memory cap, and spills it when the cap says so.
#pragma once

#include <memory>
#include <vector>

#include "agent/engine/batch_stream.hpp"
#include "agent/engine/evaluator.hpp"
#include "agent/engine/memory_budget.hpp"
#include "agent/engine/plan.hpp"

namespace gridfold::engine {

// Nothing is added to it once `next` has been called.
class Operator : public BatchStream {
 public:
  // Takes in the rows of `mask`, at least one, from the evaluator's block.
  [[nodiscard]] virtual Result<> consume(Evaluator& block, Mask mask) = 0;
  [[nodiscard]] virtual Result<> end_split() { return {}; }

  // As Fold's.
  [[nodiscard]] virtual Result<> confirm() { return {}; }
  [[nodiscard]] virtual bool may_need(std::span<const ColumnRange> /*bounds*/) const { return true; }

  // The state, as batches of state_types(), and how another operator of the same step adds one. Saving spends it.
  [[nodiscard]] virtual std::vector<Type> state_types() const = 0;
  [[nodiscard]] virtual Result<> save(const BatchSink& sink) = 0;
  [[nodiscard]] virtual Result<> merge(const Batch& state) = 0;

  // Adds and spends an operator of the same step. What that one has spilled stays where it is.
  [[nodiscard]] virtual Result<> absorb(Operator& other) = 0;

  [[nodiscard]] virtual std::uint64_t bytes() const = 0;  // Held or spilled.

  // The rows that it has consumed into groups, with those of the operators that it absorbed.
  std::uint64_t grouped_rows = 0;
  std::uint64_t bookkeeping_rows = 0;  // Of the state that it saved, those that hold nothing of any reading.
};

// Of a grouping without a listed aggregate.
class PlainGrouping : public Operator {
 public:
  // The states of some rows of the batch that `next` gave last.
  [[nodiscard]] virtual Batch latest_states(RowNumbers rows) const = 0;
};

// All the arguments outlive the operator. A selection's gives all outputs, and at least the rows up to its limit.
[[nodiscard]] std::unique_ptr<Operator> make_operator(const Grouping& grouping, const Program& program,
                                                      MemoryBudget& budget);
[[nodiscard]] std::unique_ptr<Operator> make_operator(const Selection& selection, const Program& program,
                                                      MemoryBudget& budget);
[[nodiscard]] std::unique_ptr<Operator> make_operator(const Step& step, MemoryBudget& budget);  // Of either of those.

// What make_operator gives for a grouping, without and with a listed aggregate.
[[nodiscard]] std::unique_ptr<PlainGrouping> make_plain_grouping(const Grouping& grouping, const Program& program,
                                                                 MemoryBudget& budget);
[[nodiscard]] std::unique_ptr<Operator> make_listing(const Grouping& grouping, const Program& program,
                                                     MemoryBudget& budget);

}  // namespace gridfold::engine
