#include "agent/engine/evaluator.hpp"

#include <algorithm>

namespace gridfold::engine {
namespace {

// The argument whose runs all the others share or, being constant, fit; null where the call must go row by row.
const Vector* shared_runs(std::span<const Vector* const> arguments) {
  const Vector* runs = arguments.front();
  for (const Vector* argument : arguments) {
    if (!argument->in_runs) return nullptr;
    if (runs->is_constant()) runs = argument;
    if (argument->is_constant()) continue;
    if (!std::ranges::equal(std::span(runs->ends.read(), runs->size),
                            std::span(argument->ends.read(), argument->size))) {
      return nullptr;
    }
  }
  return runs;
}

void inherit_nulls(Call& call) {
  Vector& out = call.out;
  for (std::size_t index = 0; index < call.arity(); ++index) {
    if (!call.shape(index).nullable) continue;
    const Mask valid = both(call[index].valid.read(), validity(out), call.size, out.valid);
    if (!out.nullable) std::copy_n(valid, call.size, out.valid.write());
    out.nullable = true;
  }
}

}  // namespace

void Evaluator::start_block(const Source& source, std::uint32_t first_row) {
  source_ = &source;
  first_row_ = first_row;
  rows_ = source.block_rows(first_row);
  ++block_;
}

Result<const Vector*> Evaluator::evaluate(ExpressionId id, Mask needed) {
  GRIDFOLD_TRY(compute(id));
  const std::vector<const char*>& faults = slots_[id].faults;
  for (std::size_t row = 0; row < faults.size(); ++row) {
    if (faults[row] != nullptr && (needed == nullptr || needed[row] != 0)) {
      return fail(Errc::bad_input, "{}", faults[row]);
    }
  }
  return &slots_[id].vector;
}

Result<std::optional<Mask>> Evaluator::filter(std::span<const ExpressionId> conditions, Mask mask,
                                              Lanes<std::int64_t>& scratch) {
  for (const ExpressionId id : conditions) {
    GRIDFOLD_ASSIGN(const Vector* condition, evaluate(id, mask));
    const std::uint32_t known = count_rows(validity(*condition), condition->size);
    const std::uint32_t passed = count_rows(condition->integers.read(), condition->size);
    if (known == 0 || passed == 0) return std::nullopt;
    if (known == condition->size && passed == condition->size) continue;

    const Vector& flags = spread(*condition, rows_, scratch_.spread[0]);
    const bool stands_alone = mask == nullptr && !flags.nullable && &flags == condition;
    if (stands_alone) {
      mask = flags.integers.read();
      continue;
    }
    mask = both(mask_or_all(mask), flags.integers.read(), rows_, scratch);
    mask = both(mask, validity(flags), rows_, scratch);
    if (count_rows(mask, rows_) == 0) return std::nullopt;
  }
  return std::optional(mask);
}

Result<> Evaluator::compute(ExpressionId id) {
  Slot& slot = slots_[id];
  if (slot.block == block_) return {};
  slot.block = block_;
  const Expression& expression = program_[id];
  if (expression.kind == Expression::Kind::column) {
    GRIDFOLD_TRY(source_->read(expression.column, first_row_, slot.vector));
    if (expression.type == ValueType::decimal) restore_digits(slot.vector);
    return {};
  }
  if (expression.kind == Expression::Kind::constant) {
    if (slot.vector.size == 0) set_constant(expression.constant, column_type(expression.type), rows_, slot.vector);
    *slot.vector.ends.write(1) = rows_;
    return {};
  }
  for (const ExpressionId argument : expression.arguments) GRIDFOLD_TRY(compute(argument));
  call(expression, slot);
  return {};
}

void Evaluator::call(const Expression& expression, Computed& result) {
  arguments_.clear();
  for (const ExpressionId id : expression.arguments) arguments_.push_back(&slots_[id].vector);
  const Vector* runs = shared_runs(arguments_);
  Vector& out = result.vector;
  out.reset({.type = column_type(expression.type), .size = runs ? runs->size : rows_, .in_runs = runs != nullptr});
  if (out.type == Type::boolean) out.bounds = {0, 1};
  if (runs != nullptr) std::copy_n(runs->ends.read(), runs->size, out.ends.write());
  result.faults.clear();

  Call call(arguments_, result, rows_, zone_, scratch_);
  if (!expression.function->handles_nulls) inherit_nulls(call);
  expression.function->kernel(call);
  inherit_faults(expression, result);
}

void Evaluator::inherit_faults(const Expression& expression, Computed& result) {
  const auto depends_on = expression.function->depends_on;
  for (std::size_t index = 0; index < arguments_.size(); ++index) {
    const std::vector<const char*>& faults = slots_[expression.arguments[index]].faults;
    for (std::uint32_t row = 0; row < faults.size(); ++row) {
      if (faults[row] == nullptr || (depends_on != nullptr && !depends_on(index, arguments_, row))) continue;
      result.faults.resize(rows_);
      result.faults[row] = faults[row];
    }
  }
}

Result<Constant> evaluate_constant(const Program& program, ExpressionId id, const Zone& zone) {
  const Batch one_row{{Column{.reals = {0}}}};
  const BatchSource source(one_row);
  Evaluator evaluator(program, zone);
  evaluator.start_block(source, 0);
  GRIDFOLD_ASSIGN(const Vector* value, evaluator.evaluate(id, nullptr));
  if (value->is_null(0)) return Constant{.null = true};
  if (value->type == Type::text) return Constant{.text = std::string(value->texts[0])};
  if (value->type != Type::real) return Constant{.bits = value->integers[0]};
  Vector scratch;
  return Constant::of(as_floating(*value, scratch).reals[0]);
}

}  // namespace gridfold::engine
