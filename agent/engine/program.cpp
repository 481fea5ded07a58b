#include "agent/engine/program.hpp"

#include <algorithm>

#include "agent/engine/function.hpp"

namespace gridfold::engine {

bool Expression::calls(std::string_view name) const { return kind == Kind::call && function->signature.name == name; }

Result<ExpressionId> Program::add_column(std::uint32_t column, ValueType type) {
  return add({.kind = Expression::Kind::column, .type = type, .column = column});
}

Result<ExpressionId> Program::add_constant(Constant constant, ValueType type) {
  if (constant.null) constant = {.null = true};
  if (type == ValueType::boolean) constant.bits = constant.bits != 0;
  return add({.kind = Expression::Kind::constant, .type = type, .constant = std::move(constant)});
}

Result<ExpressionId> Program::add_call(std::string_view name, std::span<const ExpressionId> arguments) {
  const std::vector<ValueType> types = types_of(arguments);
  const Function* function = find_overload(functions(), name, types);
  if (function == nullptr) return fail(Errc::unsupported, "this version has no function {} for these types", name);
  if (!has_settings(function->signature, arguments)) {
    return fail(Errc::unsupported, "this argument must be a constant, and not NULL");
  }
  return add({.kind = Expression::Kind::call,
              .type = function->signature.result_for(types),
              .function = function,
              .arguments = {arguments.begin(), arguments.end()}});
}

std::vector<ValueType> Program::types_of(std::span<const ExpressionId> ids) const {
  std::vector<ValueType> types;
  types.reserve(ids.size());
  for (const ExpressionId id : ids) types.push_back(expressions_[id].type);
  return types;
}

bool Program::has_settings(const Signature& signature, std::span<const ExpressionId> arguments) const {
  return std::ranges::all_of(arguments.first(signature.settings), [&](ExpressionId id) {
    return expressions_[id].kind == Expression::Kind::constant && !expressions_[id].constant.null;
  });
}

Result<ExpressionId> Program::add(Expression expression) {
  if (const auto known = ids_.find(expression); known != ids_.end()) return known->second;
  calls_ += expression.kind == Expression::Kind::call;
  if (calls_ > kMaxCalls) return fail(Errc::limit, "the query has more than {} operations: shorten it", kMaxCalls);
  text_bytes_ += expression.constant.text.size();
  if (text_bytes_ > kMaxConstantBytes)
    return fail(Errc::limit, "the query's texts have over 1 MB together: shorten them");
  if (size() == kMaxExpressions) return fail(Errc::limit, "the query has more than {} terms: shorten it", size());
  const auto id = static_cast<ExpressionId>(size());
  ids_.emplace(expression, id);
  expressions_.push_back(std::move(expression));
  return id;
}

}  // namespace gridfold::engine
