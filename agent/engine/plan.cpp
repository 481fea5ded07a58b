#include "agent/engine/plan.hpp"

#include <algorithm>

#include "agent/engine/window_function.hpp"

namespace gridfold::engine {

bool AggregateCall::is_listed() const { return distinct || aggregate->position != nullptr; }

const Signature& WindowCall::signature() const {
  return function != nullptr ? function->signature : aggregate->signature;
}

std::vector<ExpressionId> Windowing::expressions() const {
  std::vector<ExpressionId> ids = passed;
  ids.insert(ids.end(), partition.begin(), partition.end());
  for (const SortKey& key : order) ids.push_back(key.output);
  for (const WindowCall& call : calls) {
    ids.insert(ids.end(), call.arguments.begin(), call.arguments.end());
    for (const FrameEdge& edge : {call.start, call.end}) {
      if (edge.kind == FrameEdge::Kind::value) ids.push_back(edge.value);
    }
  }
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

double GapFill::buckets() const {
  const double nanos =
      width.months > 0 ? static_cast<double>(width.months) * 30 * kNanosPerDay : static_cast<double>(width.nanos);
  return (static_cast<double>(end) - static_cast<double>(begin)) / std::max(nanos, 1.0);
}

std::vector<ValueType> Grouping::output_types(const Program& program) const {
  std::vector<ValueType> types = program.types_of(keys);
  for (const AggregateCall& call : aggregates) {
    types.push_back(call.aggregate->signature.result_for(program.types_of(call.arguments)));
  }
  return types;
}

std::vector<ValueType> Selection::output_types(const Program& program) const {
  return program.types_of(std::span(outputs).first(shown));
}

std::vector<ValueType> Windowing::output_types(const Program& program) const {
  std::vector<ValueType> types = program.types_of(passed);
  for (const WindowCall& call : calls) types.push_back(call.signature().result_for(program.types_of(call.arguments)));
  return types;
}

std::vector<ValueType> Join::output_types(const Program& /*program*/) const {
  std::vector<ValueType> types = left;
  types.insert(types.end(), right.begin(), right.end());
  types.push_back(ValueType::integer);
  return types;
}

std::vector<ValueType> GapFill::output_types(const Program& program) const { return program.types_of(outputs); }

std::vector<ValueType> Step::output_types() const {
  return std::visit([&](const auto& chosen) { return chosen.output_types(program); }, operation);
}

}  // namespace gridfold::engine
