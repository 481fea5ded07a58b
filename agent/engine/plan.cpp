#include "agent/engine/plan.hpp"

#include <algorithm>

#include "agent/engine/aggregate.hpp"
#include "agent/engine/function.hpp"
#include "schema/limits.hpp"
#include "schema/plan_generated.h"
#include "schema/wire.hpp"

namespace gridfold::engine {
namespace {

constexpr std::uint32_t kPlanVersion = 1;
constexpr std::uint32_t kMaxPlanBytes = 4U << 20;  // Above what the longest query makes.

wire::ExpressionT to_wire(const Expression& in) {
  wire::ExpressionT out;
  out.kind = static_cast<wire::ExpressionKind>(in.kind);
  out.column = in.column;
  out.type = static_cast<wire::ValueType>(in.type);
  out.is_null = in.constant.null;
  out.bits = in.constant.bits;
  out.text = in.constant.text;
  if (in.function != nullptr) out.function = in.function->signature.name;
  out.arguments = in.arguments;
  return out;
}

wire::GroupingT to_wire(const Grouping& in) {
  wire::GroupingT out;
  out.keys = in.keys;
  for (const AggregateCall& call : in.aggregates) {
    out.aggregates.push_back({{}, std::string(call.aggregate->signature.name), call.arguments, call.filters});
  }
  return out;
}

wire::SelectionT to_wire(const Selection& in) {
  wire::SelectionT out;
  out.outputs = in.outputs;
  out.shown = in.shown;
  out.offset = in.offset;
  out.limit = in.limit;
  for (const SortKey& key : in.order) out.order.push_back({{}, key.output, key.descending, key.nulls_first});
  return out;
}

Failure damaged() { return fail(Errc::corrupt, "the query's plan is damaged"); }
Failure too_new() { return fail(Errc::unsupported, "the query needs a newer gridfold on this node"); }

bool all_within(const Program& program, std::span<const ExpressionId> ids) {
  return ids.size() <= kMaxExpressions && std::ranges::all_of(ids, [&](auto id) { return id < program.size(); });
}

bool all_conditions(const Program& program, std::span<const ExpressionId> ids) {
  return all_within(program, ids) &&
         std::ranges::all_of(ids, [&](auto id) { return program[id].type == ValueType::boolean; });
}

Result<ExpressionId> add_checked(const wire::ExpressionT& in, std::span<const ValueType> inputs, Program& program) {
  if (in.kind == wire::ExpressionKind::column && in.column < inputs.size()) {
    return program.add_column(in.column, inputs[in.column]);
  }
  if (in.kind == wire::ExpressionKind::constant && in.type <= wire::ValueType::MAX) {
    return program.add_constant({in.is_null, in.bits, in.text}, static_cast<ValueType>(in.type));
  }
  if (in.kind == wire::ExpressionKind::call && all_within(program, in.arguments)) {
    return program.add_call(in.function, in.arguments);
  }
  return damaged();
}

Result<Grouping> checked(const wire::GroupingT& in, const Program& program) {
  const bool fits = in.keys.size() <= kMaxGroupKeys && in.aggregates.size() <= kMaxAggregates;
  if (!fits || !all_within(program, in.keys) || (in.keys.empty() && in.aggregates.empty())) return damaged();
  Grouping out{.keys = in.keys};
  for (const wire::AggregateCallT& call : in.aggregates) {
    if (!all_within(program, call.arguments) || !all_conditions(program, call.filters)) return damaged();
    const Aggregate* aggregate = find_overload(aggregates(), call.function, program.types_of(call.arguments));
    if (aggregate == nullptr) return too_new();
    out.aggregates.push_back({aggregate, call.arguments, call.filters});
  }
  return out;
}

Result<Selection> checked(const wire::SelectionT& in, const Program& program) {
  const bool fits = in.outputs.size() <= kMaxColumns && in.order.size() <= in.outputs.size() && in.shown > 0 &&
                    in.shown <= in.outputs.size() && in.offset <= kNoLimit && in.limit <= kNoLimit;
  if (!fits || !all_within(program, in.outputs)) return damaged();
  Selection out{.outputs = in.outputs, .shown = in.shown, .offset = in.offset, .limit = in.limit};
  for (const wire::SortKeyT& key : in.order) {
    if (key.output >= in.outputs.size()) return damaged();
    out.order.push_back({key.output, key.descending, key.nulls_first});
  }
  return out;
}

Result<Step> checked(const wire::PlanStepT& in, std::span<const ValueType> inputs) {
  Step step{.filters = in.filters};
  for (const wire::ExpressionT& expression : in.expressions) {
    const std::size_t position = step.program.size();
    GRIDFOLD_ASSIGN(const ExpressionId id, add_checked(expression, inputs, step.program));
    if (id != position) return damaged();
  }
  if (!all_conditions(step.program, step.filters)) return damaged();
  if (const auto* grouping = in.operation.AsGrouping()) {
    GRIDFOLD_ASSIGN(step.operation, checked(*grouping, step.program));
  } else if (const auto* selection = in.operation.AsSelection()) {
    GRIDFOLD_ASSIGN(step.operation, checked(*selection, step.program));
  } else {
    return too_new();
  }
  return step;
}

}  // namespace

std::vector<ValueType> Step::output_types() const {
  if (const auto* selection = std::get_if<Selection>(&operation)) {
    return program.types_of(std::span(selection->outputs).first(selection->shown));
  }
  return std::get<Grouping>(operation).output_types(program);
}

std::vector<ValueType> Grouping::output_types(const Program& program) const {
  std::vector<ValueType> types = program.types_of(keys);
  for (const AggregateCall& call : aggregates) {
    types.push_back(call.aggregate->signature.result_for(program.types_of(call.arguments)));
  }
  return types;
}

Bytes encode_plan(const Plan& plan) {
  wire::PlanT out;
  out.version = kPlanVersion;
  out.source = plan.table;
  for (const Field& field : plan.columns) {
    out.columns.emplace_back(new wire::FieldT{{}, field.name, static_cast<wire::ColumnType>(field.type)});
  }
  out.zone = plan.zone;
  for (const Step& step : plan.steps) {
    wire::PlanStepT& written = out.steps.emplace_back();
    for (ExpressionId id = 0; id < step.program.size(); ++id) written.expressions.push_back(to_wire(step.program[id]));
    written.filters = step.filters;
    std::visit([&](const auto& operation) { written.operation.Set(to_wire(operation)); }, step.operation);
  }
  out.names = plan.names;
  return pack(out);
}

Result<Plan> decode_plan(ByteView bytes) {
  if (bytes.size() > kMaxPlanBytes) return damaged();
  GRIDFOLD_ASSIGN(const auto in, unpack<wire::PlanT>(bytes, "the query's plan"));
  if (in.version > kPlanVersion) return too_new();
  if (in.steps.empty() || in.steps.size() > kMaxSteps || in.columns.size() > kMaxColumns) return damaged();
  Plan plan{.table = in.source, .zone = in.zone, .names = in.names};
  std::vector<ValueType> types;
  for (const auto& field : in.columns) {
    if (field->type > wire::ColumnType::MAX) return damaged();
    plan.columns.push_back({field->name, static_cast<Type>(field->type)});
    types.push_back(value_type(plan.columns.back().type));
  }
  for (const wire::PlanStepT& step : in.steps) {
    GRIDFOLD_ASSIGN(plan.steps.emplace_back(), checked(step, types));
    types = plan.steps.back().output_types();
  }
  if (types.size() != plan.names.size()) return damaged();
  return plan;
}

}  // namespace gridfold::engine
