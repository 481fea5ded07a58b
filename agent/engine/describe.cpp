#include "agent/engine/describe.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "agent/columns/calendar.hpp"
#include "agent/engine/aggregate.hpp"
#include "agent/engine/function.hpp"

namespace gridfold::engine {
namespace {

// Shared subexpressions are spelled out at each use, which could otherwise grow without bound.
constexpr std::size_t kMaxSpellingBytes = 400;

std::string spell(const Constant& constant, ValueType type) {
  if (constant.null) return "NULL";
  if (type == ValueType::text) return fmt::format("'{}'", constant.text);
  if (type == ValueType::boolean) return constant.bits != 0 ? "true" : "false";
  if (type == ValueType::integer) return std::to_string(constant.bits);
  if (type != ValueType::timestamp) return fmt::format("{}", constant.real());
  return timestamp_text(constant.bits);
}

// The expressions of one step, whose input columns are spelled as `inputs`.
class Spelling {
 public:
  Spelling(const Program& program, const std::vector<std::string>& inputs) {
    for (ExpressionId id = 0; id < program.size(); ++id) {
      const Expression& expression = program[id];
      std::string text = expression.kind == Expression::Kind::column ? inputs[expression.column]
                         : expression.kind == Expression::Kind::constant
                             ? spell(expression.constant, expression.type)
                             : call(expression.function->signature.name, expression.arguments);
      texts_.push_back(text.size() <= kMaxSpellingBytes ? std::move(text) : "...");
    }
  }

  [[nodiscard]] std::vector<std::string> of(std::span<const ExpressionId> ids) const {
    std::vector<std::string> texts;
    for (const ExpressionId id : ids) texts.push_back(texts_[id]);
    return texts;
  }

  [[nodiscard]] std::string call(std::string_view name, std::span<const ExpressionId> ids) const {
    const std::vector<std::string> arguments = of(ids);
    const bool is_operator = arguments.size() == 2 && std::isalpha(static_cast<unsigned char>(name[0])) == 0;
    if (is_operator) return fmt::format("({} {} {})", arguments[0], name, arguments[1]);
    return fmt::format("{}({})", name, fmt::join(arguments, ", "));
  }

 private:
  std::vector<std::string> texts_;
};

// Each adds its line, and gives the spelling of its outputs.
std::vector<std::string> describe(const Grouping& grouping, const Spelling& spelling, std::vector<std::string>& lines) {
  std::vector<std::string> outputs = spelling.of(grouping.keys);
  std::string line = outputs.empty() ? "aggregate" : fmt::format("group by {}", fmt::join(outputs, ", "));
  for (const AggregateCall& call : grouping.aggregates) {
    std::string text = spelling.call(call.aggregate->signature.name, call.arguments);
    if (call.distinct) text.insert(text.find('(') + 1, "distinct ");
    if (!call.filters.empty()) text += fmt::format(" where {}", fmt::join(spelling.of(call.filters), " and "));
    line += (&call == grouping.aggregates.data() ? ": " : ", ") + text;
    outputs.push_back(std::move(text));
  }
  lines.push_back(std::move(line));
  return outputs;
}

std::vector<std::string> describe(const Selection& selection, const Spelling& spelling,
                                  std::vector<std::string>& lines) {
  std::vector<std::string> outputs = spelling.of(selection.outputs);
  std::vector<std::string> order;
  for (const SortKey& key : selection.order)
    order.push_back(outputs[key.output] + (key.descending ? " descending" : ""));
  outputs.resize(selection.shown);
  lines.push_back(fmt::format("select {}", fmt::join(outputs, ", ")));
  if (!order.empty()) lines.push_back(fmt::format("order by {}", fmt::join(order, ", ")));
  if (selection.offset > 0) lines.push_back(fmt::format("skip {}", selection.offset));
  if (selection.limit != kNoLimit) lines.push_back(fmt::format("keep {}", selection.limit));
  return outputs;
}

std::vector<std::string> describe(const Windowing& windowing, const Spelling& spelling,
                                  std::vector<std::string>& lines) {
  std::vector<std::string> outputs = spelling.of(windowing.passed);
  for (const WindowCall& call : windowing.calls)
    outputs.push_back(spelling.call(call.signature().name, call.arguments));
  std::string line = fmt::format("compute {} over ", fmt::join(std::span(outputs).last(windowing.calls.size()), ", "));
  line += windowing.partition.empty() ? "all rows"
                                      : fmt::format("each {}", fmt::join(spelling.of(windowing.partition), ", "));
  lines.push_back(std::move(line));
  return outputs;
}

std::vector<std::string> describe(const GapFill& fill, const Spelling& spelling, std::vector<std::string>& lines) {
  std::vector<std::string> outputs = spelling.of(fill.outputs);
  lines.push_back(fmt::format("fill the gaps in {} from {} until {}", outputs[fill.series_keys],
                              spell({.bits = fill.begin}, ValueType::timestamp),
                              spell({.bits = fill.end}, ValueType::timestamp)));
  return outputs;
}

std::string source_of(const Plan& plan) {
  return !plan.reference ? plan.table : plan.reference->name.empty() ? "VALUES" : plan.reference->name;
}

// Adds the right side's columns to `inputs`.
void describe_join(const Join& join, const QueryPlan& right, std::vector<std::string>& inputs,
                   std::vector<std::string>& lines) {
  const std::string keys = fmt::format("{}", fmt::join(std::span(inputs).first(join.keys), ", "));
  const std::string_view verb = join.appends ? "union" : join.outer ? "left join" : "join";
  lines.push_back(
      fmt::format("{}{}{} with a query of {}:", verb, join.keys > 0 ? " on " : "", keys, source_of(right.plan)));
  for (const std::string& line : describe(right)) lines.push_back("  " + line);
  for (std::size_t i = 1; i <= join.right.size(); ++i) inputs.push_back(fmt::format("right.{}", i));
  inputs.emplace_back("right.row");
}

// Adds the lines of its lookups, and gives the spelling of the first step's inputs.
std::vector<std::string> describe_inputs(const Plan& plan, std::vector<std::string>& lines);

// Gives the spelling of the plan's outputs.
std::vector<std::string> describe_steps(const QueryPlan& query, std::vector<std::string>& lines) {
  const Plan& plan = query.plan;
  auto right = query.right_sides.begin();
  std::vector<std::string> inputs = describe_inputs(plan, lines);
  for (const Step& step : plan.steps) {
    if (const auto* join = std::get_if<Join>(&step.operation)) describe_join(*join, *right++, inputs, lines);
    const Spelling spelling(step.program, inputs);
    if (!step.filters.empty()) lines.push_back(fmt::format("where {}", fmt::join(spelling.of(step.filters), " and ")));
    const auto describe_operation = [&]<class Operation>(const Operation& operation) {
      if constexpr (!std::is_same_v<Operation, Join>) inputs = describe(operation, spelling, lines);
    };
    std::visit(describe_operation, step.operation);
    if (!plan.reference && &step == &plan.steps[steps_on_nodes(plan) - 1])
      lines.emplace_back("merge the nodes' partials");
  }
  return inputs;
}

std::vector<std::string> describe_inputs(const Plan& plan, std::vector<std::string>& lines) {
  std::vector<std::string> inputs;
  for (const Field& column : plan.columns) inputs.push_back(column.name);
  for (const Lookup& lookup : plan.lookups) {
    std::vector<std::string> unshown;
    const std::string source = source_of(*lookup.right);
    for (const std::string& output : describe_steps({*lookup.right}, unshown))
      inputs.push_back(fmt::format("{}.{}", source, output));
    inputs.push_back(source + ".row");
  }
  const Spelling spelling(plan.steps[0].program, inputs);
  for (const Lookup& lookup : plan.lookups) {
    std::vector<std::string> by = spelling.of(lookup.keys);
    if (lookup.has_range()) by.push_back("the range of " + spelling.of({&lookup.probe, 1})[0]);
    std::ranges::move(spelling.of(lookup.conditions), std::back_inserter(by));
    lines.push_back(
        fmt::format("look up {}{}{}", source_of(*lookup.right), by.empty() ? "" : " by ", fmt::join(by, " and ")));
  }
  return inputs;
}

}  // namespace

std::vector<std::string> describe(const QueryPlan& query) {
  std::vector<std::string> lines;
  describe_steps(query, lines);
  return lines;
}

}  // namespace gridfold::engine
