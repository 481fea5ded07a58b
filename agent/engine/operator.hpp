// What a step does with its rows. The same operator maps splits, merges partials, and runs later steps.
#pragma once

#include <memory>
#include <vector>

#include "agent/engine/evaluator.hpp"
#include "agent/engine/fold.hpp"
#include "agent/engine/plan.hpp"

namespace gridfold::engine {

inline constexpr std::uint32_t kBatchRows = 8 * kBlockRows;  // Of the batches that operators hand on.

class Operator {
 public:
  virtual ~Operator() = default;

  // Takes in the rows of `mask`, at least one, from the evaluator's block.
  [[nodiscard]] virtual Result<> consume(Evaluator& block, Mask mask) = 0;

  // The state, as batches of state_types(), and how another operator of the same step adds one.
  [[nodiscard]] virtual std::vector<Type> state_types() const = 0;
  [[nodiscard]] virtual Result<> save(const BatchSink& sink) = 0;
  [[nodiscard]] virtual Result<> merge(const Batch& state) = 0;

  [[nodiscard]] virtual Result<> finish(const BatchSink& sink) = 0;

  [[nodiscard]] virtual std::uint64_t rows() const = 0;  // Held now.
  [[nodiscard]] virtual std::uint64_t memory_bytes() const = 0;

  // About what it would hold after consuming so many rows.
  [[nodiscard]] virtual std::uint64_t memory_bytes_for(std::uint64_t input_rows) const = 0;
};

// Both arguments outlive the operator.
[[nodiscard]] std::unique_ptr<Operator> make_operator(const Grouping& grouping, const Step& step);
[[nodiscard]] std::unique_ptr<Operator> make_operator(const Selection& selection, const Step& step);

}  // namespace gridfold::engine
