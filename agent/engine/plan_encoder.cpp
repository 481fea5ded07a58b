// A plan as bytes.
#include "agent/engine/aggregate.hpp"
#include "agent/engine/function.hpp"
#include "agent/engine/plan.hpp"
#include "schema/plan_generated.h"
#include "schema/wire.hpp"

namespace gridfold::engine {
namespace {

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
  out.ordered = in.ordered;
  for (const AggregateCall& call : in.aggregates) {
    out.aggregates.push_back(
        {{}, std::string(call.aggregate->signature.name), call.arguments, call.filters, call.distinct});
  }
  return out;
}

std::vector<wire::SortKeyT> to_wire(const std::vector<SortKey>& in) {
  std::vector<wire::SortKeyT> out;
  out.reserve(in.size());
  for (const SortKey& key : in) out.push_back({{}, key.output, key.descending, key.nulls_first});
  return out;
}

wire::SelectionT to_wire(const Selection& in) {
  wire::SelectionT out;
  out.outputs = in.outputs;
  out.shown = in.shown;
  out.offset = in.offset;
  out.limit = in.limit;
  out.order = to_wire(in.order);
  return out;
}

wire::FrameEdge to_wire(const FrameEdge& in) { return {in.rows, in.value, static_cast<wire::FrameEdgeKind>(in.kind)}; }

wire::WindowingT to_wire(const Windowing& in) {
  wire::WindowingT out;
  out.passed = in.passed;
  out.partition = in.partition;
  out.order = to_wire(in.order);
  for (const WindowCall& call : in.calls) {
    out.calls.push_back(
        {{}, std::string(call.signature().name), call.arguments, to_wire(call.start), to_wire(call.end)});
  }
  return out;
}

wire::JoinStepT to_wire(const Join& in) {
  wire::JoinStepT out{.keys = in.keys, .outer = in.outer};
  for (const ValueType type : in.right) out.right.push_back(static_cast<wire::ValueType>(type));
  return out;
}

wire::GapFillT to_wire(const GapFill& in) {
  return {{}, in.outputs, in.series_keys, in.width.months, in.width.nanos, in.begin, in.end};
}

}  // namespace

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
  out.nested = plan.nested;
  return pack(out);
}

}  // namespace gridfold::engine
