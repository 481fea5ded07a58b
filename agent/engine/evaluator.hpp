// Computes a program's expressions over one block at a time, each when it is first asked for.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "agent/engine/function.hpp"
#include "agent/engine/program.hpp"
#include "agent/engine/source.hpp"

namespace gridfold::engine {

// What it gives lasts until the next block.
class Evaluator {
 public:
  Evaluator(const Program& program, const Zone& zone) : program_(program), zone_(zone), slots_(program.size()) {}

  void start_block(const Source& source, std::uint32_t first_row);
  [[nodiscard]] std::uint32_t rows() const { return rows_; }

  // Has these computed afresh, where the source has come to give other values for the same block.
  void forget(std::span<const ExpressionId> ids) {
    for (const ExpressionId id : ids) slots_[id].block = 0;
  }

  // Fails with Errc::bad_input where a row that `needed` names cannot be computed.
  [[nodiscard]] Result<const Vector*> evaluate(ExpressionId id, Mask needed);

  // The rows of `mask` for which every condition is true, perhaps in `scratch`; nullopt where there are none.
  [[nodiscard]] Result<std::optional<Mask>> filter(std::span<const ExpressionId> conditions, Mask mask,
                                                   Lanes<std::int64_t>& scratch);

 private:
  struct Slot : Computed {
    std::uint64_t block = 0;  // For which it was computed.
  };

  [[nodiscard]] Result<> compute(ExpressionId id);
  void call(const Expression& expression, Computed& result);
  void inherit_faults(const Expression& expression, Computed& result);

  const Program& program_;
  const Zone& zone_;
  std::vector<Slot> slots_;
  std::vector<const Vector*> arguments_;
  CallScratch scratch_;
  const Source* source_ = nullptr;
  std::uint32_t first_row_ = 0;
  std::uint32_t rows_ = 0;
  std::uint64_t block_ = 0;
};

// The value of an expression that reads no column.
[[nodiscard]] Result<Constant> evaluate_constant(const Program& program, ExpressionId id, const Zone& zone);

}  // namespace gridfold::engine
