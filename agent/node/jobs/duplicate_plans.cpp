#include "agent/node/jobs/duplicate_plans.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "agent/engine/aggregate.hpp"
#include "agent/engine/plan.hpp"

namespace gridfold::duplicates {
namespace {

using namespace engine;
using Ids = std::vector<ExpressionId>;

constexpr std::array<std::string_view, 4> kTestFunctions{"IN", ">=", "<=", "<"};  // In the order of Condition::Test.

Ids first_columns(std::size_t count) {
  Ids ids(count);
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

// A column's number is also its expression's id.
Result<Step> step_on(std::span<const ValueType> types) {
  Step step;
  for (std::uint32_t i = 0; i < types.size(); ++i) GRIDFOLD_TRY(step.program.add_column(i, types[i]));
  return step;
}

Result<ExpressionId> add_filter(Program& program, const Condition& condition) {
  Ids arguments{condition.column};
  for (const Constant& value : condition.values) {
    GRIDFOLD_ASSIGN(arguments.emplace_back(), program.add_constant(value, program[condition.column].type));
  }
  return program.add_call(kTestFunctions.at(static_cast<std::size_t>(condition.test)), arguments);
}

// The slice that would give these filters, if any does.
Slice slice_in(const Step& step) {
  Slice slice;
  for (const ExpressionId id : step.filters) {
    const Expression& filter = step.program[id];
    const auto* test = std::ranges::find_if(kTestFunctions, [&](std::string_view name) { return filter.calls(name); });
    if (test == kTestFunctions.end()) continue;
    Condition condition{step.program[filter.arguments.front()].column,
                        static_cast<Condition::Test>(test - kTestFunctions.begin())};
    for (const ExpressionId value : std::span(filter.arguments).subspan(1)) {
      condition.values.push_back(step.program[value].constant);
    }
    slice.push_back(std::move(condition));
  }
  return slice;
}

// A plan whose one step, still without its operation, takes the slice's key, `ts` and perhaps `node`.
Result<Plan> scan_of(const TableSchema& table, const Slice& slice, bool with_node) {
  if (table.key.size() >= kMaxGroupKeys) {
    return fail(Errc::limit, "a table on several nodes may have {} key columns, and {} has more; use --local",
                kMaxGroupKeys - 1, table.name);
  }
  Plan plan{.table = table.name, .columns = table.key, .zone = "UTC"};
  plan.columns.push_back({std::string(kTimeColumn), Type::timestamp});
  if (with_node) plan.columns.push_back({std::string(kNodeColumn), Type::text});
  std::vector<ValueType> types;
  types.reserve(plan.columns.size());
  for (const Field& column : plan.columns) types.push_back(value_type(column.type));
  GRIDFOLD_ASSIGN(Step step, step_on(types));
  for (const Condition& condition : slice) {
    GRIDFOLD_ASSIGN(step.filters.emplace_back(), add_filter(step.program, condition));
  }
  plan.steps.push_back(std::move(step));
  return plan;
}

void add_aggregate(Step& step, std::string_view name, Ids arguments) {
  const Aggregate* aggregate = find_overload(aggregates(), name, step.program.types_of(arguments));
  std::get<Grouping>(step.operation).aggregates.push_back({aggregate, std::move(arguments)});
}

Selection sorted(std::uint32_t key_size, const Ids& after_key) {
  Selection selection{.outputs = first_columns(key_size)};
  selection.outputs.insert(selection.outputs.end(), after_key.begin(), after_key.end());
  for (; selection.shown < selection.outputs.size(); ++selection.shown) selection.order.push_back({selection.shown});
  return selection;
}

Bytes finished(Plan plan) {
  plan.names.resize(plan.steps.back().output_types().size());
  return encode_plan(plan);
}

}  // namespace

Result<Bytes> plan_spans(const TableSchema& table, const Slice& slice) {
  const auto time = static_cast<std::uint32_t>(table.key.size());
  GRIDFOLD_ASSIGN(Plan plan, scan_of(table, slice, true));
  Step& scan = plan.steps.front();
  Ids keys = first_columns(time);
  keys.push_back(time + 1);
  scan.operation = Grouping{.keys = std::move(keys)};
  add_aggregate(scan, "min", {time});
  add_aggregate(scan, "max", {time});

  GRIDFOLD_ASSIGN(Step sort, step_on(scan.output_types()));
  const ExpressionId node = time;
  sort.operation = sorted(time, {node + 1, node + 2, node});
  plan.steps.push_back(std::move(sort));
  return finished(std::move(plan));
}

Result<Bytes> plan_readings(const TableSchema& table, const Slice& slice) {
  const auto time = static_cast<std::uint32_t>(table.key.size());
  GRIDFOLD_ASSIGN(Plan plan, scan_of(table, slice, true));
  plan.steps.front().operation = sorted(time, {time, time, time + 1});
  return finished(std::move(plan));
}

Result<Bytes> plan_extent(const TableSchema& table, const Slice& slice) {
  GRIDFOLD_ASSIGN(Plan plan, scan_of(table, slice, false));
  Step& scan = plan.steps.front();
  for (const ExpressionId column : first_columns(plan.columns.size())) {
    add_aggregate(scan, "min", {column});
    add_aggregate(scan, "max", {column});
  }
  add_aggregate(scan, "count", {});
  return finished(std::move(plan));
}

bool reads_no_values(ByteView plan, ByteView table_schema) {
  const Result<Plan> query = decode_plan(plan);
  const Result<TableSchema> table = decode_schema(table_schema);
  if (!query || !table || query->table != table->name || query->reference || !query->lookups.empty()) return false;
  if (table->kind == TableKind::ledger) return true;
  const Slice slice = slice_in(query->steps.front());
  if (std::ranges::any_of(slice, [&](const Condition& one) { return one.column > table->key.size(); })) return false;
  const Bytes asked = encode_plan(*query);
  return std::ranges::any_of(std::array{plan_spans, plan_readings, plan_extent},
                             [&](const auto& planner) { return planner(*table, slice) == asked; });
}

}  // namespace gridfold::duplicates
