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

bool Step::reduces() const {
  const auto* selection = std::get_if<Selection>(&operation);
  if (selection == nullptr) return std::holds_alternative<Grouping>(operation);
  return !selection->order.empty() && (!filters.empty() || selection->limit != kNoLimit);
}

std::vector<ValueType> Lookup::output_types() const {
  std::vector<ValueType> types = right->steps.back().output_types();
  types.push_back(ValueType::integer);
  return types;
}

std::vector<std::uint32_t> lookup_level_ends(const Plan& plan) {
  std::vector<std::uint32_t> ends{static_cast<std::uint32_t>(plan.columns.size())};
  for (const Lookup& lookup : plan.lookups) {
    ends.push_back(ends.back() + static_cast<std::uint32_t>(lookup.output_types().size()));
  }
  return ends;
}

std::vector<std::uint32_t> lookup_levels(const Plan& plan) {
  const std::vector<std::uint32_t> ends = lookup_level_ends(plan);
  const Program& program = plan.steps[0].program;
  std::vector<std::uint32_t> levels(program.size());
  for (ExpressionId id = 0; id < program.size(); ++id) {
    if (program[id].kind == Expression::Kind::column)
      levels[id] = static_cast<std::uint32_t>(std::ranges::upper_bound(ends, program[id].column) - ends.begin());
    for (const ExpressionId argument : program[id].arguments) levels[id] = std::max(levels[id], levels[argument]);
  }
  return levels;
}

}  // namespace gridfold::engine
