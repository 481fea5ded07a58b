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
  wire::JoinStepT out{.keys = in.keys, .outer = in.outer, .appends = in.appends};
  for (const ValueType type : in.right) out.right.push_back(static_cast<wire::ValueType>(type));
  return out;
}

wire::GapFillT to_wire(const GapFill& in) {
  return {{}, in.outputs, in.series_keys, in.width.months, in.width.nanos, in.begin, in.end};
}

std::unique_ptr<wire::LookupBoundT> to_wire(const std::optional<Lookup::Bound>& in) {
  return in ? std::make_unique<wire::LookupBoundT>(wire::LookupBoundT{{}, in->strict, in->open}) : nullptr;
}

void write_plan(const Plan& plan, wire::PlanT& out);

void write_lookup(const Lookup& in, wire::LookupT& out) {
  out.right = std::make_unique<wire::PlanT>();
  write_plan(*in.right, *out.right);
  out.keys = in.keys;
  out.probe = in.probe;
  out.low = to_wire(in.low);
  out.high = to_wire(in.high);
  out.conditions = in.conditions;
  out.outer = in.outer;
}

void write_plan(const Plan& plan, wire::PlanT& out) {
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
  if (const auto& series = plan.whole_series) {
    out.whole_series =
        std::make_unique<wire::WholeSeriesT>(wire::WholeSeriesT{{}, series->steps, series->keys, series->roaming});
  }
  if (const ReferencePtr& table = plan.reference)
    out.reference = table->name.empty() ? whole_on_wire(*table) : named_on_wire(*table);
  for (const Lookup& lookup : plan.lookups)
    write_lookup(lookup, *out.lookups.emplace_back(std::make_unique<wire::LookupT>()));
}

// Counts the tables that it attaches, since a short plan from a peer could name one very often.
Result<> attach_to(wire::PlanT& plan, const ReferenceTables& held, std::uint32_t& attached) {
  if (plan.reference && plan.reference->columns.empty()) {
    if (++attached > kMaxTableReads) return fail(Errc::corrupt, "the query's plan reads too many tables");
    GRIDFOLD_ASSIGN(const ReferencePtr table, read_reference(*plan.reference, held));
    plan.reference = whole_on_wire(*table);
  }
  for (const auto& lookup : plan.lookups) GRIDFOLD_TRY(attach_to(*lookup->right, held, attached));
  return {};
}

}  // namespace

Bytes encode_plan(const Plan& plan) {
  wire::PlanT out;
  write_plan(plan, out);
  return pack(out);
}

Result<Bytes> attach_references(ByteView plan, const ReferenceTables& held) {
  GRIDFOLD_ASSIGN(auto whole, unpack<wire::PlanT>(plan, "the query's plan"));
  std::uint32_t attached = 0;
  GRIDFOLD_TRY(attach_to(whole, held, attached));
  return attached > 0 ? pack(whole) : Bytes();
}

}  // namespace gridfold::engine
