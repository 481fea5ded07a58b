// Lowers the expressions of one SELECT to terms. An aggregate or a window call becomes a slot, which the operations
// that the binder then adds to the relation compute.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/sql/interval.hpp"
#include "agent/sql/select.hpp"

namespace gridfold::sql {

struct NamedTerm {
  std::string name;
  Term term;
};

// In lower case. `name` is "*" for all columns, and `table` may be empty.
struct ColumnName {
  std::string table;
  std::string name;
};

class Binder {
 public:
  // `input` has the columns that names can mean.
  Binder(QueryContext& context, const Relation& input)
      : context_(context), query_(context.query), terms_(context.terms), input_(input) {}

  [[nodiscard]] Result<Term> bind(const Node& node);
  [[nodiscard]] Result<Term> bind_condition(const Node& node);
  [[nodiscard]] Result<std::optional<std::uint64_t>> bind_count(const Node* node);  // nullopt for none, and for NULL.
  [[nodiscard]] Result<engine::SortKey> sort_key(const Term& term, const PgQuery__SortBy& item) const;

  // Empty where `node` is something else.
  [[nodiscard]] Result<ColumnName> column_name(const Node& node) const;
  [[nodiscard]] std::vector<NamedTerm> all_columns(std::string_view table, Place place);

  // Where a term stands: before grouping, after it, or after the windows too. `check` refuses one that reads what is
  // not there, and `check_calls` does so for the arguments of aggregates and windows.
  enum class Level : std::uint8_t { rows, groups, result };
  [[nodiscard]] Result<> check(const Term& term, Level level) const;
  [[nodiscard]] Result<> check_calls() const;

  [[nodiscard]] bool has_aggregates() const { return !aggregates_.empty(); }
  [[nodiscard]] Result<> add_grouping(Relation& relation, const std::optional<Term>& having);
  void add_windows(Relation& relation) const { add_windows(relation, false); }

  // A name means a column before it means one of these.
  std::vector<NamedTerm> aliases;

  // Once this is set, a column outside an aggregate must be one of them to come before an alias.
  std::optional<Ids> group_keys;

  Nodes named_windows;

 private:
  using Arguments = std::vector<Result<Term>>;

  // What a window ranges over. The time-series functions stand for windows that depend on the group keys.
  enum class Reach : std::uint8_t { written, filled_series, series, series_in_group, series_at_buckets };
  struct Window {
    Reach reach = Reach::written;
    Ids partition;
    Order order;
    engine::WindowCall call;
    Term result;

    [[nodiscard]] bool precedes_grouping() const { return reach >= Reach::series; }
  };
  struct WindowClauses {
    Nodes partition;
    Nodes order;
    const PgQuery__WindowDef* frame = nullptr;
  };
  struct Filling {
    Term bucket;
    Term time;
    engine::BucketWidth width;
    std::optional<std::int64_t> begin;
    std::optional<std::int64_t> end;
  };

  // names.cpp
  [[nodiscard]] Result<Term> bind_name(const Node& node);
  [[nodiscard]] Failure unknown_column(const ColumnName& name, Place place) const;
  [[nodiscard]] const NamedTerm& mention_of(ExpressionId slot, Place from) const;

  // binder.cpp: literals and operators.
  [[nodiscard]] Arguments bind_all(Nodes nodes);
  [[nodiscard]] Result<Term> bind_literal(const PgQuery__AConst& literal);
  [[nodiscard]] Result<Term> bind_operator(const PgQuery__AExpr& expression);
  [[nodiscard]] Result<Term> bind_sign(std::string_view sign, const PgQuery__AExpr& expression);
  [[nodiscard]] Arguments bind_compared(Nodes nodes);
  [[nodiscard]] Result<Term> bind_list_test(const PgQuery__AExpr& expression, bool negated);
  [[nodiscard]] Result<Term> bind_connective(const PgQuery__BoolExpr& expression);
  [[nodiscard]] Result<Term> bind_truth_test(const PgQuery__BooleanTest& test);
  [[nodiscard]] Result<Term> bind_case(const PgQuery__CaseExpr& expression);
  [[nodiscard]] Result<Term> bind_as(const Node& node, ValueType type);
  [[nodiscard]] Result<Term> bind_as_text(const Node& node);
  [[nodiscard]] Result<Term> negated_if(bool negated, Result<Term> condition, Place place);

  // calls.cpp: functions and casts. A form is a function that is written in terms of the engine's.
  struct Form;
  [[nodiscard]] static const Form* find_form(std::string_view name);
  [[nodiscard]] Result<Term> bind_call(const PgQuery__FuncCall& call);
  [[nodiscard]] Result<Term> bind_simple_form(std::string_view name, Nodes arguments, Place place);
  [[nodiscard]] Result<Term> bind_concat(std::string_view name, Nodes arguments, Place place);
  [[nodiscard]] Result<Term> bind_cast(const PgQuery__TypeCast& cast);
  [[nodiscard]] Result<Term> bind_decimal_cast(const Term& value, Nodes modifiers, Place place);
  [[nodiscard]] Result<Term> within(const Result<Term>& value, std::int64_t low, std::int64_t high, Place place);

  // The first of `nodes` that is not NULL, unless a later one `beats` it; nothing does where `beats` is empty.
  [[nodiscard]] Result<Term> bind_pick(Nodes nodes, std::string_view beats, Place place);

  // aggregates.cpp
  [[nodiscard]] static bool is_aggregate(std::string_view name);
  [[nodiscard]] Result<Term> bind_aggregate(std::string_view name, const PgQuery__FuncCall& call);
  [[nodiscard]] Result<engine::AggregateCall> quantile(std::string_view name, std::vector<Term> arguments, Place place);
  [[nodiscard]] Result<Term> add_aggregate(const engine::AggregateCall& call, Place place);
  [[nodiscard]] Result<Term> sum_of(const Result<Term>& value, const Ids& filters, Place place);

  // windows.cpp
  [[nodiscard]] Result<Term> bind_window(std::string_view name, const PgQuery__FuncCall& call);
  [[nodiscard]] Result<WindowClauses> clauses_of(const PgQuery__WindowDef& written, Nodes in_sight) const;
  [[nodiscard]] Result<engine::FrameEdge> bind_edge(const PgQuery__WindowDef& frame, bool is_end, const Order& order);
  [[nodiscard]] Result<Term> filtered(const Result<Term>& value, const Node* filter, Place place);
  [[nodiscard]] Result<Term> add_window(Window window, Place place);
  void add_windows(Relation& relation, bool before_grouping) const;

  // series.cpp: registers, time weights and gap filling.
  [[nodiscard]] Result<const PgQuery__FuncCall*> summary_in(const Node& node, std::string_view summary,
                                                            std::size_t fewest, std::string_view usage) const;
  [[nodiscard]] Result<Term> over_series(Reach reach, std::string_view name, const Arguments& arguments,
                                         const Term& time);
  [[nodiscard]] Result<Term> bind_register(std::string_view name, Nodes arguments, Place place);
  [[nodiscard]] Result<Term> bind_time_weight(std::string_view name, Nodes arguments, Place place);
  [[nodiscard]] Result<Term> bind_gapfill(std::string_view name, Nodes arguments, Place place);
  [[nodiscard]] Result<Term> bind_filler(std::string_view name, Nodes arguments, Place place);
  [[nodiscard]] Result<Ids> step_filters(const PgQuery__FuncCall& summary);
  [[nodiscard]] Result<> fit_to_groups(Window& window);
  [[nodiscard]] Result<> keep_within(const Window& area, const Ids& keys);
  [[nodiscard]] Result<> add_series_windows(Relation& relation);
  [[nodiscard]] Result<engine::GapFill> gap_fill(const Relation& rows) const;

  // subqueries.cpp
  [[nodiscard]] Result<Term> bind_subquery(const PgQuery__SubLink& link);
  [[nodiscard]] Result<Arguments> values_of(const Relation& relation, Place place);

  // times.cpp. An interval is no value: it is read where one may stand.
  [[nodiscard]] static bool is_interval(const Node& node);
  [[nodiscard]] static bool is_difference(const Node& node);
  [[nodiscard]] Result<Interval> read_interval(const Node& node) const;
  [[nodiscard]] Result<std::int64_t> read_duration(const Node& node) const;  // In nanoseconds.
  [[nodiscard]] Result<Term> bind_shift(const Result<Term>& time, const Node& interval, std::int64_t sign, Place place);
  [[nodiscard]] Result<Term> bind_seconds(const Node& node);
  [[nodiscard]] Result<Term> time_arithmetic(std::string_view sign, const Term& time, const Term& other, Place place);
  [[nodiscard]] Result<Term> bind_bucket(Nodes arguments, Place place);
  [[nodiscard]] Result<Term> as_date(const Result<Term>& value, Place place);
  [[nodiscard]] Result<Term> as_time_of_day(const Term& value, Place place);
  [[nodiscard]] Result<Term> bind_time_call(std::string_view name, Nodes arguments, Place place);
  [[nodiscard]] Result<Term> bind_date_diff(std::string_view name, Nodes arguments, Place place);
  [[nodiscard]] Result<Term> bind_clock(const PgQuery__SQLValueFunction& clock);
  [[nodiscard]] Result<Term> bucket(const Interval& width, const Result<Term>& time, Place place,
                                    const Arguments& alignment = {});
  [[nodiscard]] Result<Term> now(Place place);

  QueryContext& context_;
  const QueryText& query_;
  Terms& terms_;
  const Relation& input_;
  std::vector<engine::AggregateCall> aggregates_;
  Ids aggregate_results_;
  std::vector<Window> windows_;
  std::optional<Filling> filling_;
  std::vector<NamedTerm> mentions_;  // Of columns, aggregates and windows.
  bool in_aggregate_ = false;
};

// The engine's name for a function that SQL knows by several.
[[nodiscard]] std::string_view usual_name(std::string_view name);

}  // namespace gridfold::sql
