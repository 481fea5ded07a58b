// Aggregates, and the grouping that computes them.
#include <algorithm>

#include "agent/engine/aggregate.hpp"
#include "agent/sql/binder.hpp"

namespace gridfold::sql {
namespace {

bool is_quantile(std::string_view name) {
  return name == "quantile_cont" || name == "quantile_disc" || name == "approx_quantile" || name == "median";
}

// quantile_cont(0.9) WITHIN GROUP (ORDER BY x) has those of quantile_cont(x, 0.9).
Result<std::vector<Node*>> arguments_of(std::string_view name, const PgQuery__FuncCall& call, const QueryText& query) {
  std::vector<Node*> arguments(call.args, call.args + call.n_args);
  if (call.n_agg_order == 0) return arguments;
  const PgQuery__SortBy& order = *call.agg_order[0]->sort_by;
  if (call.agg_within_group == 0 || !is_quantile(name) || call.n_agg_order > 1) {
    return query.fail_at(query.find({"order"}, call.location), Errc::unsupported,
                         "ORDER BY in this aggregate is not supported yet: first(x, ts) and last(x, ts) take a key");
  }
  GRIDFOLD_TRY(only_fields(order.base, {"node", "sortby_dir", "sortby_nulls"}, query, call.location));
  if (order.sortby_dir == PG_QUERY__SORT_BY_DIR__SORTBY_DESC)
    return query.unsupported(query.find({"desc"}, call.location));
  arguments.insert(arguments.begin(), order.node);
  return arguments;
}

}  // namespace

bool Binder::is_aggregate(std::string_view name) { return is_quantile(name) || has_name(engine::aggregates(), name); }

Result<Term> Binder::bind_aggregate(std::string_view name, const PgQuery__FuncCall& call) {
  const Place place = call.location;
  GRIDFOLD_TRY(only_fields(
      call.base, {"funcname", "args", "agg_star", "agg_filter", "agg_distinct", "agg_order", "agg_within_group"},
      query_, place));
  GRIDFOLD_ASSIGN(const std::vector<Node*> written, arguments_of(name, call, query_));
  if (std::exchange(in_aggregate_, true)) {
    return query_.fail_at(place, Errc::bad_input, "an aggregate cannot stand inside another: put it in a subquery");
  }
  GRIDFOLD_ASSIGN(const std::vector<Term> arguments, all_bound(bind_all(written)));
  GRIDFOLD_ASSIGN(engine::AggregateCall aggregate,
                  is_quantile(name) ? quantile(name, arguments, place) : terms_.aggregate(name, arguments, place));
  if (call.agg_distinct != 0 && aggregate.arguments.size() != 1) {
    return query_.unsupported(query_.find({"distinct"}, place), fmt::format("DISTINCT in {}", name));
  }
  aggregate.distinct = call.agg_distinct != 0;
  if (call.agg_filter != nullptr) {
    GRIDFOLD_ASSIGN(const Term filter, bind_condition(*call.agg_filter));
    aggregate.filters = {filter.id};
  }
  in_aggregate_ = false;
  return add_aggregate(aggregate, place);
}

// An approximate quantile is an exact one of rounded values, of which there are few.
Result<engine::AggregateCall> Binder::quantile(std::string_view name, std::vector<Term> arguments, Place place) {
  if (name == "median") {
    GRIDFOLD_ASSIGN(arguments.emplace_back(), terms_.constant(Constant::of(0.5), ValueType::real, place));
  }
  if (arguments.size() != 2)
    return query_.fail_at(place, Errc::bad_input, "write {}(x{})", name, name == "median" ? "" : ", fraction");
  GRIDFOLD_ASSIGN(const Term fraction, terms_.widen(arguments[1], ValueType::real));
  const Constant* known = terms_.constant_of(fraction);
  if (known == nullptr || known->null || !(known->real() >= 0 && known->real() <= 1)) {
    return query_.fail_at(fraction.place, Errc::bad_input, "a quantile takes a constant fraction from 0 to 1");
  }
  Term value = arguments[0];
  if (name == "quantile_disc") return terms_.aggregate("$quantile_disc", {fraction, value}, place);
  GRIDFOLD_ASSIGN(value, terms_.widen(value, ValueType::real));
  if (name != "approx_quantile") return terms_.aggregate("$quantile_cont", {fraction, value}, place);
  GRIDFOLD_ASSIGN(value, terms_.call("$coarsened", {value}, place));
  return terms_.aggregate("$quantile_disc", {fraction, value}, place);
}

Result<Term> Binder::add_aggregate(const engine::AggregateCall& call, Place place) {
  const auto index = static_cast<std::size_t>(std::ranges::find(aggregates_, call) - aggregates_.begin());
  if (index == engine::kMaxAggregates) {
    return query_.fail_at(place, Errc::limit, "a query has at most {} aggregates: split it", engine::kMaxAggregates);
  }
  if (index == aggregates_.size()) {
    GRIDFOLD_ASSIGN(const Term slot, terms_.result_slot(call.aggregate->signature, call.arguments, place));
    aggregates_.push_back(call);
    aggregate_results_.push_back(slot.id);
  }
  return mentions_.emplace_back(NamedTerm{.term = {aggregate_results_[index], place}}).term;
}

Result<Term> Binder::sum_of(const Result<Term>& value, const Ids& filters, Place place) {
  GRIDFOLD_TRY(value);
  GRIDFOLD_ASSIGN(engine::AggregateCall sum, terms_.aggregate("sum", {*value}, place));
  sum.filters = filters;
  return add_aggregate(sum, place);
}

// As in TimescaleDB, HAVING comes before the gaps are filled.
Result<> Binder::add_grouping(Relation& relation, const std::optional<Term>& having) {
  std::optional<engine::GapFill> fill;
  if (filling_) {
    GRIDFOLD_ASSIGN(fill, gap_fill(relation));
  }
  for (Window& window : windows_) GRIDFOLD_TRY(fit_to_groups(window));
  GRIDFOLD_TRY(add_series_windows(relation));
  relation.group({group_keys.value_or(Ids()), aggregates_}, aggregate_results_);
  if (having) relation.filter(having->id, terms_);
  if (fill) relation.add(FillRows{*fill});
  return {};
}

}  // namespace gridfold::sql
