// Lowers the expressions of one SELECT to terms. Its program's columns are the table's, then the query's aggregates.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/sql/interval.hpp"
#include "agent/sql/parse_tree.hpp"
#include "agent/sql/terms.hpp"

namespace gridfold::sql {

struct Scope {
  std::string table;  // What may qualify a column: the table's alias, or its name.
  std::vector<Field> fields;
  std::int64_t now = 0;
};

struct NamedTerm {
  std::string name;
  Term term;
};

class Binder {
 public:
  Binder(const QueryText& query, const Zone& zone, Scope scope)
      : terms(query, zone), query_(query), scope_(std::move(scope)) {}

  [[nodiscard]] Result<Term> bind(const Node& node);
  [[nodiscard]] Result<Term> bind_condition(const Node& node);
  [[nodiscard]] Result<Term> bind_field(std::size_t index, Place place);

  // The column that `node` names, "*" for all; empty where it is something else.
  [[nodiscard]] Result<std::string> column_name(const Node& node) const;

  [[nodiscard]] const Scope& scope() const { return scope_; }
  [[nodiscard]] const std::vector<engine::AggregateCall>& aggregates() const { return aggregates_; }

  // Where a column or an aggregate was first written, counting from `from` if it was written there or later.
  [[nodiscard]] Place mention_of(ExpressionId id, Place from) const;

  Terms terms;

  // A name means a column before it means one of these.
  std::vector<NamedTerm> aliases;

  // Once this is set, a column outside an aggregate must be one of them to come before an alias.
  std::optional<std::vector<ExpressionId>> group_keys;

 private:
  using Arguments = std::vector<Result<Term>>;

  // binder.cpp: names, literals and operators.
  [[nodiscard]] Arguments bind_all(Nodes nodes);
  [[nodiscard]] Result<Term> bind_name(const Node& node);
  [[nodiscard]] Result<Term> bind_literal(const PgQuery__AConst& literal);
  [[nodiscard]] Result<Term> bind_operator(const PgQuery__AExpr& expression);
  [[nodiscard]] Result<Term> bind_sign(std::string_view sign, const PgQuery__AExpr& expression);
  [[nodiscard]] Result<Term> bind_list_test(const PgQuery__AExpr& expression, bool negated);
  [[nodiscard]] Result<Term> bind_connective(const PgQuery__BoolExpr& expression);
  [[nodiscard]] Result<Term> bind_truth_test(const PgQuery__BooleanTest& test);
  [[nodiscard]] Result<Term> bind_case(const PgQuery__CaseExpr& expression);
  [[nodiscard]] Result<Term> negated_if(bool negated, Result<Term> condition, Place place);

  // calls.cpp: functions, aggregates and casts.
  [[nodiscard]] Result<Term> bind_call(const PgQuery__FuncCall& call);
  [[nodiscard]] Result<Term> bind_aggregate(std::string_view name, const PgQuery__FuncCall& call);
  [[nodiscard]] Result<Term> bind_cast(const PgQuery__TypeCast& cast);
  [[nodiscard]] Result<Term> bind_decimal_cast(const Term& value, Nodes modifiers, Place place);
  [[nodiscard]] Result<Term> within(const Result<Term>& value, std::int64_t low, std::int64_t high, Place place);

  // The first of `nodes` that is not NULL, unless a later one `beats` it; nothing does where `beats` is empty.
  [[nodiscard]] Result<Term> bind_pick(Nodes nodes, std::string_view beats, Place place);

  // times.cpp. An interval is no value: it is read where one may stand.
  [[nodiscard]] static bool is_interval(const Node& node);
  [[nodiscard]] Result<Interval> read_interval(const Node& node) const;
  [[nodiscard]] Result<Term> bind_shift(const Node& time, const Node& interval, std::int64_t sign, Place place);
  [[nodiscard]] Result<Term> bind_time_call(std::string_view name, Nodes arguments, Place place);
  [[nodiscard]] Result<Term> bind_clock(const PgQuery__SQLValueFunction& clock);
  [[nodiscard]] Result<Term> bucket(const Interval& width, const Result<Term>& time, Place place);
  [[nodiscard]] Result<Term> now(Place place);

  const QueryText& query_;
  Scope scope_;
  std::vector<engine::AggregateCall> aggregates_;
  std::vector<Term> mentions_;
  bool in_aggregate_ = false;
};

// The engine's name for a function that SQL knows by several.
[[nodiscard]] std::string_view usual_name(std::string_view name);

}  // namespace gridfold::sql
