#include "agent/sql/step_builder.hpp"

#include <cassert>

#include "agent/engine/function.hpp"

namespace gridfold::sql {

ExpressionId StepBuilder::copy(ExpressionId id) {
  if (const auto known = copied_.find(id); known != copied_.end()) return known->second;
  const Result<ExpressionId> copied = copy_anew(id);
  if (!copied) status_ = Failure(copied.error());
  return copied_[id] = copied.value_or(0);
}

Result<ExpressionId> StepBuilder::copy_anew(ExpressionId id) {
  const engine::Expression& expression = from_[id];
  if (expression.kind == engine::Expression::Kind::constant)
    return program_.add_constant(expression.constant, expression.type);
  if (const auto input = inputs_(id)) return program_.add_column(*input, expression.type);
  assert(expression.kind == engine::Expression::Kind::call);
  const Ids arguments = copy(expression.arguments);
  GRIDFOLD_TRY(status_);
  return program_.add_call(expression.function->signature.name, arguments);
}

Ids StepBuilder::copy(Ids ids) {
  for (ExpressionId& id : ids) id = copy(id);
  return ids;
}

std::vector<engine::SortKey> StepBuilder::copy(std::vector<engine::SortKey> order) {
  for (engine::SortKey& key : order) key.output = copy(key.output);
  return order;
}

engine::AggregateCall StepBuilder::copy(engine::AggregateCall call) {
  call.arguments = copy(call.arguments);
  call.filters = copy(call.filters);
  return call;
}

engine::WindowCall StepBuilder::copy(engine::WindowCall call) {
  call.arguments = copy(call.arguments);
  for (engine::FrameEdge* edge : {&call.start, &call.end}) {
    if (edge->kind == engine::FrameEdge::Kind::value) edge->value = copy(edge->value);
  }
  return call;
}

void StepBuilder::copy_in_place(engine::Lookup& lookup) {
  lookup.keys = copy(lookup.keys);
  lookup.conditions = copy(lookup.conditions);
  if (lookup.has_range()) lookup.probe = copy(lookup.probe);
}

Result<engine::Step> StepBuilder::finish(decltype(engine::Step::operation) operation, const Ids& filters) && {
  Ids own_filters = copy(filters);
  GRIDFOLD_TRY(status_);
  return engine::Step{std::move(program_), std::move(own_filters), std::move(operation)};
}

}  // namespace gridfold::sql
