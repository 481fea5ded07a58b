// Finds the filters that bound a column, so that the store can skip splits. A range may be wider than its filter.
#include <algorithm>
#include <cmath>

#include "agent/columns/calendar.hpp"
#include "agent/engine/function.hpp"
#include "agent/engine/plan.hpp"

namespace gridfold::engine {
namespace {

bool reads_table(const Plan& plan, const Expression& expression) {
  return expression.kind == Expression::Kind::column && expression.column < plan.columns.size();
}

std::optional<Bound> bound_of(const Expression& expression) {
  if (expression.kind != Expression::Kind::constant || expression.constant.null) return std::nullopt;
  if (expression.type == ValueType::text) return expression.constant.text;
  if (column_type(expression.type) != Type::real) return expression.constant.bits;
  if (std::isnan(expression.constant.real())) return std::nullopt;
  return expression.constant.real();
}

// The latest stamp that a bucket starting by `start` can hold, with a day to spare for clock changes.
std::optional<Bound> end_of_bucket(const Program& program, const Expression& bucket, const Bound& start) {
  std::int64_t end = 0;
  const bool overflows = __builtin_mul_overflow(program[bucket.arguments[0]].constant.bits, 31 * kNanosPerDay, &end) ||
                         __builtin_add_overflow(end, program[bucket.arguments[1]].constant.bits, &end) ||
                         __builtin_add_overflow(end, kNanosPerDay, &end) ||
                         __builtin_add_overflow(end, std::get<std::int64_t>(start), &end);
  return overflows ? std::nullopt : std::optional<Bound>(end);
}

// Carries bounds on an expression down to its column, if it is one or rises with one.
std::optional<ColumnRange> narrowed(const Plan& plan, ExpressionId id, ColumnRange range) {
  const Program& program = plan.steps.front().program;
  const Expression& expression = program[id];
  if (reads_table(plan, expression)) {
    range.column = plan.columns[expression.column].name;
    return range;
  }
  if (expression.calls(cast_name(ValueType::real)) && program[expression.arguments[0]].type == ValueType::decimal) {
    return narrowed(plan, expression.arguments[0], std::move(range));
  }
  if (!expression.calls("$bucket")) return std::nullopt;
  if (range.high) range.high = end_of_bucket(program, expression, *range.high);
  return narrowed(plan, expression.arguments.back(), std::move(range));
}

std::optional<ColumnRange> range_of_list(const Plan& plan, std::span<const ExpressionId> arguments) {
  std::vector<Bound> items;
  for (const ExpressionId id : arguments.subspan(1)) {
    auto bound = bound_of(plan.steps.front().program[id]);
    if (!bound) return std::nullopt;
    items.push_back(std::move(*bound));
  }
  return narrowed(plan, arguments[0], {.low = std::ranges::min(items), .high = std::ranges::max(items)});
}

std::optional<ColumnRange> range_of(const Plan& plan, const Expression& filter) {
  if (filter.calls("IN")) return range_of_list(plan, filter.arguments);
  const bool below = filter.calls("<") || filter.calls("<=");
  const bool above = filter.calls(">") || filter.calls(">=");
  if (!below && !above && !filter.calls("=")) return std::nullopt;
  for (const bool mirrored : {false, true}) {
    const auto bound = bound_of(plan.steps.front().program[filter.arguments[mirrored ? 0 : 1]]);
    if (!bound) continue;
    ColumnRange range;
    if (!(mirrored ? above : below)) range.low = bound;
    if (!(mirrored ? below : above)) range.high = bound;
    return narrowed(plan, filter.arguments[mirrored ? 1 : 0], std::move(range));
  }
  return std::nullopt;
}

}  // namespace

std::vector<ColumnRange> scan_ranges(const Plan& plan) {
  std::vector<ColumnRange> ranges;
  for (const ExpressionId filter : plan.steps.front().filters) {
    if (auto range = range_of(plan, plan.steps.front().program[filter])) ranges.push_back(std::move(*range));
  }
  return ranges;
}

std::vector<std::string> ranked_columns(const Plan& plan) {
  const Step& step = plan.steps.front();
  const auto* selection = std::get_if<Selection>(&step.operation);
  std::vector<std::string> names;
  if (selection == nullptr || selection->limit == kNoLimit) return names;
  for (const SortKey& key : selection->order) {
    const Expression& expression = step.program[selection->outputs[key.output]];
    if (!reads_table(plan, expression) || key.nulls_first) break;
    names.push_back(plan.columns[expression.column].name);
  }
  return names;
}

}  // namespace gridfold::engine
