// Bytes as a plan. They come from a peer, so everything in them is checked.
#include <algorithm>

#include "agent/engine/function.hpp"
#include "agent/engine/plan.hpp"
#include "agent/engine/window_function.hpp"
#include "schema/limits.hpp"
#include "schema/plan_generated.h"
#include "schema/wire.hpp"

namespace gridfold::engine {
namespace {

// Above what the longest query makes.
constexpr std::size_t kMaxPlanBytes = (4U << 20) + kMaxTableReads * kMaxReferenceBytes;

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
  Grouping out{.keys = in.keys, .ordered = in.ordered};
  for (const wire::AggregateCallT& call : in.aggregates) {
    if (!all_within(program, call.arguments) || !all_conditions(program, call.filters)) return damaged();
    const Aggregate* aggregate = find_overload(aggregates(), call.function, program.types_of(call.arguments));
    if (aggregate == nullptr) return too_new();
    const bool may_be_distinct = call.arguments.size() == 1 && aggregate->make != nullptr;
    if (!program.has_settings(aggregate->signature, call.arguments) || (call.distinct && !may_be_distinct))
      return damaged();
    out.aggregates.push_back({aggregate, call.arguments, call.filters, call.distinct});
  }
  return out;
}

Result<std::vector<SortKey>> checked(const std::vector<wire::SortKeyT>& in, std::size_t choices) {
  std::vector<SortKey> out;
  for (const wire::SortKeyT& key : in) {
    if (key.output >= choices || out.size() == choices) return damaged();
    out.push_back({key.output, key.descending, key.nulls_first});
  }
  return out;
}

Result<Selection> checked(const wire::SelectionT& in, const Program& program) {
  const bool fits = in.outputs.size() <= kMaxColumns && in.shown > 0 && in.shown <= in.outputs.size() &&
                    in.offset <= kNoLimit && in.limit <= kNoLimit;
  if (!fits || !all_within(program, in.outputs)) return damaged();
  Selection out{.outputs = in.outputs, .shown = in.shown, .offset = in.offset, .limit = in.limit};
  GRIDFOLD_ASSIGN(out.order, checked(in.order, in.outputs.size()));
  return out;
}

Result<FrameEdge> checked(const wire::FrameEdge& in, std::span<const SortKey> order, const Program& program) {
  if (in.kind() > wire::FrameEdgeKind::MAX || in.rows() < -kMaxFrameRows || in.rows() > kMaxFrameRows) return damaged();
  if (in.kind() == wire::FrameEdgeKind::value &&
      (order.size() != 1 || in.value() >= program.size() ||
       column_type(program[in.value()].type) != column_type(program[order[0].output].type))) {
    return damaged();
  }
  return FrameEdge{static_cast<FrameEdge::Kind>(in.kind()), in.rows(), in.value()};
}

Result<Windowing> checked(const wire::WindowingT& in, const Program& program) {
  const bool fits = !in.passed.empty() && in.passed.size() <= kMaxColumns && in.calls.size() <= kMaxAggregates;
  if (!fits || !all_within(program, in.passed) || !all_within(program, in.partition)) return damaged();
  Windowing out{.passed = in.passed, .partition = in.partition};
  GRIDFOLD_ASSIGN(out.order, checked(in.order, program.size()));
  for (const wire::WindowCallT& written : in.calls) {
    if (!all_within(program, written.arguments)) return damaged();
    const std::vector<ValueType> types = program.types_of(written.arguments);
    WindowCall& call = out.calls.emplace_back(WindowCall{.arguments = written.arguments});
    call.function = find_overload(window_functions(), written.function, types);
    if (call.function == nullptr) call.aggregate = find_overload(aggregates(), written.function, types);
    if (call.function == nullptr && (call.aggregate == nullptr || call.aggregate->make == nullptr)) return too_new();
    GRIDFOLD_ASSIGN(call.start, checked(written.start, out.order, program));
    GRIDFOLD_ASSIGN(call.end, checked(written.end, out.order, program));
  }
  return out;
}

Result<Join> checked(const wire::JoinStepT& in, std::span<const ValueType> left) {
  Join out{.keys = in.keys, .left = {left.begin(), left.end()}, .outer = in.outer, .appends = in.appends};
  for (const wire::ValueType type : in.right) {
    if (type > wire::ValueType::MAX) return damaged();
    out.right.push_back(static_cast<ValueType>(type));
  }
  const bool fits = in.keys <= std::min(left.size(), out.right.size()) &&
                    left.size() + out.right.size() <= std::size_t{2} * kMaxColumns;
  if (!fits || !std::ranges::equal(left.first(in.keys), std::span(out.right).first(in.keys))) return damaged();
  return out;
}

Result<GapFill> checked(const wire::GapFillT& in, const Program& program) {
  const GapFill out{in.outputs, in.series_keys, {in.months, in.nanos}, in.begin, in.end};
  const bool fits =
      in.series_keys < in.outputs.size() && in.outputs.size() <= kMaxColumns && out.buckets() <= kMaxFilledBuckets;
  if (!fits || !all_within(program, in.outputs) || program[in.outputs[in.series_keys]].type != ValueType::timestamp) {
    return damaged();
  }
  return out;
}

Result<Step> checked(const wire::PlanStepT& in, std::vector<ValueType> inputs) {
  Step step{.filters = in.filters};
  if (const auto* join = in.operation.AsJoinStep()) {
    GRIDFOLD_ASSIGN(step.operation, checked(*join, inputs));
    inputs = step.output_types();
  }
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
  } else if (const auto* windowing = in.operation.AsWindowing()) {
    GRIDFOLD_ASSIGN(step.operation, checked(*windowing, step.program));
  } else if (const auto* fill = in.operation.AsGapFill()) {
    GRIDFOLD_ASSIGN(step.operation, checked(*fill, step.program));
  } else if (!std::holds_alternative<Join>(step.operation)) {
    return too_new();
  }
  return step;
}

Result<Plan> checked_plan(const wire::PlanT& in, std::uint32_t& plans);

// All but its expressions, which are in a step that comes after it.
Result<Lookup> checked(const wire::LookupT& in, std::uint32_t& plans) {
  GRIDFOLD_ASSIGN(Plan right, checked_plan(*in.right, plans));
  const auto joins = [](const Step& step) { return std::holds_alternative<Join>(step.operation); };
  if (!right.reference || std::ranges::any_of(right.steps, joins)) return damaged();
  const auto bound = [](const auto& written) {
    return written ? std::optional(Lookup::Bound{written->strict, written->open}) : std::nullopt;
  };
  return Lookup{std::make_shared<const Plan>(std::move(right)),
                in.keys,
                in.probe,
                bound(in.low),
                bound(in.high),
                in.conditions,
                in.outer};
}

// Each may read only what comes before it, and its right side must have columns of the same types.
bool lookups_fit(const Plan& plan) {
  const Program& program = plan.steps[0].program;
  const std::vector<std::uint32_t> levels = lookup_levels(plan);
  for (std::uint32_t level = 0; level < plan.lookups.size(); ++level) {
    const Lookup& lookup = plan.lookups[level];
    std::vector<ExpressionId> left = lookup.keys;
    left.insert(left.end(), (lookup.low ? 1U : 0U) + (lookup.high ? 1U : 0U), lookup.probe);
    const std::vector<ValueType> right = lookup.right->steps.back().output_types();
    const bool fits = all_within(program, left) && all_conditions(program, lookup.conditions) &&
                      left.size() <= right.size() &&
                      std::ranges::equal(program.types_of(left), std::span(right).first(left.size())) &&
                      (!lookup.has_range() || program[lookup.probe].type != ValueType::text) &&
                      std::ranges::all_of(left, [&](auto id) { return levels[id] <= level; }) &&
                      std::ranges::all_of(lookup.conditions, [&](auto id) { return levels[id] <= level + 1; });
    if (!fits) return false;
  }
  return true;
}

Result<Plan> checked_plan(const wire::PlanT& in, std::uint32_t& plans) {
  if (++plans > kMaxTableReads) return damaged();
  if (in.version > kPlanVersion) return too_new();
  if (in.steps.empty() || in.steps.size() > kMaxSteps || in.columns.size() > kMaxColumns) return damaged();
  Plan plan{.table = in.source, .zone = in.zone, .names = in.names, .nested = in.nested};
  std::vector<ValueType> types;
  for (const auto& field : in.columns) {
    if (field->type > wire::ColumnType::MAX) return damaged();
    plan.columns.push_back({field->name, static_cast<Type>(field->type)});
    types.push_back(value_type(plan.columns.back().type));
  }
  if (in.reference) {
    GRIDFOLD_ASSIGN(plan.reference, read_reference(*in.reference));
  }
  for (const auto& lookup : in.lookups) {
    GRIDFOLD_ASSIGN(plan.lookups.emplace_back(), checked(*lookup, plans));
    std::ranges::copy(plan.lookups.back().output_types(), std::back_inserter(types));
  }
  if (const auto& series = in.whole_series)
    plan.whole_series = WholeSeries{series->steps, series->keys, series->roaming};
  for (const wire::PlanStepT& step : in.steps) {
    GRIDFOLD_ASSIGN(plan.steps.emplace_back(), checked(step, types));
    types = plan.steps.back().output_types();
  }
  const auto& first = plan.steps.front().operation;
  if (!std::holds_alternative<Grouping>(first) && !std::holds_alternative<Selection>(first)) return damaged();
  if (types.size() != plan.names.size() || (plan.nested && !can_nest(plan))) return damaged();
  if (!lookups_fit(plan) || (plan.whole_series && !can_finish_series(plan, *plan.whole_series))) return damaged();
  return plan;
}

}  // namespace

Result<Plan> decode_plan(ByteView bytes) {
  if (bytes.size() > kMaxPlanBytes) return damaged();
  GRIDFOLD_ASSIGN(const auto in, unpack<wire::PlanT>(bytes, "the query's plan"));
  std::uint32_t plans = 0;
  return checked_plan(in, plans);
}

}  // namespace gridfold::engine
