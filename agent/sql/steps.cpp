// Cuts a bound SELECT into steps, each with a program of only what it computes.
#include <algorithm>
#include <functional>
#include <map>

#include "agent/engine/function.hpp"
#include "agent/sql/select.hpp"
#include "schema/limits.hpp"

namespace gridfold::sql {
namespace {

using engine::Expression;

// Copies the binder's expressions into one step.
class StepBuilder {
 public:
  // The step's column for an expression, or nullopt if the step must compute it. A bare column has to be one.
  using Inputs = std::function<Result<std::optional<std::uint32_t>>(const Term& term)>;

  StepBuilder(const engine::Program& from, Inputs inputs) : from_(from), inputs_(std::move(inputs)) {}

  Result<ExpressionId> copy(const Term& term) {
    if (const auto known = copied_.find(term.id); known != copied_.end()) return known->second;
    GRIDFOLD_ASSIGN(const ExpressionId id, copy_anew(term));
    return copied_[term.id] = id;
  }

  Result<std::vector<ExpressionId>> copy_all(std::span<const ExpressionId> ids, Place place) {
    std::vector<ExpressionId> copies;
    for (const ExpressionId id : ids) {
      GRIDFOLD_ASSIGN(copies.emplace_back(), copy({id, place}));
    }
    return copies;
  }

  // Each side of an AND is a filter of its own, so that a block can fail early and a range can be seen.
  Result<> filter_by(const std::optional<Term>& condition) {
    if (!condition) return {};
    GRIDFOLD_ASSIGN(const ExpressionId id, copy(*condition));
    std::vector<bool> seen(step.program.size());
    for (std::vector pending{id}; !pending.empty();) {
      const ExpressionId next = pending.back();
      pending.pop_back();
      if (seen[next]) continue;
      seen[next] = true;
      const Expression& expression = step.program[next];
      if (!expression.calls("AND")) step.filters.push_back(next);
      if (expression.calls("AND"))
        pending.insert(pending.end(), expression.arguments.rbegin(), expression.arguments.rend());
    }
    return {};
  }

  engine::Step step;

 private:
  Result<ExpressionId> copy_anew(const Term& term) {
    const Expression& expression = from_[term.id];
    if (expression.kind == Expression::Kind::constant)
      return step.program.add_constant(expression.constant, expression.type);
    GRIDFOLD_ASSIGN(const auto input, inputs_(term));
    if (input) return step.program.add_column(*input, expression.type);
    GRIDFOLD_ASSIGN(const auto arguments, copy_all(expression.arguments, term.place));
    return step.program.add_call(expression.function->signature.name, arguments);
  }

  const engine::Program& from_;
  Inputs inputs_;
  std::map<ExpressionId, ExpressionId> copied_;
};

class Cutter {
 public:
  Cutter(const BoundSelect& select, const QueryText& query, const Binder& binder)
      : select_(select),
        query_(query),
        binder_(binder),
        program_(binder.terms.program()),
        fields_(binder.scope().fields) {}

  Result<engine::Plan> cut() && {
    StepBuilder rows(program_, [&](const Term& term) { return table_input(term); });
    StepBuilder groups(program_, [&](const Term& term) { return group_input(term); });
    GRIDFOLD_TRY(rows.filter_by(select_.where));
    if (select_.grouped) {
      GRIDFOLD_ASSIGN(rows.step.operation, grouping(rows));
      GRIDFOLD_TRY(groups.filter_by(select_.having));
    }
    StepBuilder& last = select_.grouped ? groups : rows;
    GRIDFOLD_ASSIGN(last.step.operation, selection(last));
    plan_.steps.push_back(std::move(rows.step));
    if (select_.grouped) plan_.steps.push_back(std::move(groups.step));
    for (const NamedTerm& item : select_.items) plan_.names.push_back(item.name);
    return std::move(plan_);
  }

 private:
  template <class T>
  static std::uint32_t position_or_add(std::vector<T>& list, const T& value) {
    const auto position = static_cast<std::uint32_t>(std::ranges::find(list, value) - list.begin());
    if (position == list.size()) list.push_back(value);
    return position;
  }

  Result<std::optional<std::uint32_t>> table_input(const Term& term) {
    const Expression& expression = program_[term.id];
    if (expression.kind != Expression::Kind::column) return std::nullopt;
    if (expression.column < fields_.size()) return position_or_add(plan_.columns, fields_[expression.column]);
    return query_.fail_at(binder_.mention_of(term.id, term.place), Errc::bad_input,
                          "an aggregate cannot stand in WHERE, GROUP BY or another aggregate; HAVING filters groups");
  }

  [[nodiscard]] Result<std::optional<std::uint32_t>> group_input(const Term& term) const {
    const auto key = std::ranges::find(select_.keys, term.id, &Term::id);
    if (key != select_.keys.end()) return static_cast<std::uint32_t>(key - select_.keys.begin());
    const Expression& expression = program_[term.id];
    if (expression.kind != Expression::Kind::column) return std::nullopt;
    if (expression.column >= fields_.size()) {
      return static_cast<std::uint32_t>(select_.keys.size() + expression.column - fields_.size());
    }
    return query_.fail_at(binder_.mention_of(term.id, term.place), Errc::bad_input,
                          "{0} must be in GROUP BY, or inside an aggregate such as max({0})",
                          fields_[expression.column].name);
  }

  Result<engine::Grouping> grouping(StepBuilder& rows) const {
    engine::Grouping grouping;
    for (const Term& key : select_.keys) {
      GRIDFOLD_ASSIGN(grouping.keys.emplace_back(), rows.copy(key));
    }
    for (const engine::AggregateCall& call : binder_.aggregates()) {
      engine::AggregateCall& copied = grouping.aggregates.emplace_back(call);
      GRIDFOLD_ASSIGN(copied.arguments, rows.copy_all(call.arguments, 0));
      GRIDFOLD_ASSIGN(copied.filters, rows.copy_all(call.filters, 0));
    }
    if (grouping.keys.empty() && grouping.aggregates.empty()) {
      return query_.fail_at(query_.find({"having"}, 0), Errc::bad_input, "HAVING needs groups: use WHERE for rows");
    }
    return grouping;
  }

  Result<engine::Selection> selection(StepBuilder& builder) const {
    engine::Selection selection{
        .shown = static_cast<std::uint32_t>(select_.items.size()), .offset = select_.offset, .limit = select_.limit};
    for (const NamedTerm& item : select_.items) {
      GRIDFOLD_ASSIGN(selection.outputs.emplace_back(), builder.copy(item.term));
    }
    for (const OrderTerm& by : select_.order) {
      GRIDFOLD_ASSIGN(const ExpressionId id, builder.copy(by.term));
      const std::uint32_t output = position_or_add(selection.outputs, id);
      if (std::ranges::count(selection.order, output, &engine::SortKey::output) > 0) continue;
      selection.order.push_back({output, by.descending, by.nulls_first});
    }
    if (selection.outputs.size() <= kMaxColumns) return selection;
    return fail(Errc::limit, "a result has at most {} columns, counting those that order it", kMaxColumns);
  }

  const BoundSelect& select_;
  const QueryText& query_;
  const Binder& binder_;
  const engine::Program& program_;
  const std::vector<Field>& fields_;
  engine::Plan plan_;
};

}  // namespace

Result<engine::Plan> cut_into_steps(const BoundSelect& select, const QueryText& query, const Binder& binder) {
  return Cutter(select, query, binder).cut();
}

}  // namespace gridfold::sql
