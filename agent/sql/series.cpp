// TimescaleDB's time-series functions. Each is a window over a series, and most then a sum, so that they are right
// however a series is spread over splits and nodes, and a group may hold many series.
#include <algorithm>

#include "agent/sql/binder.hpp"
#include "agent/sql/series_range.hpp"
#include "schema/letter_case.hpp"

namespace gridfold::sql {
namespace {

Ids all_but(Ids ids, ExpressionId unwanted) {
  std::erase(ids, unwanted);
  return ids;
}

// Narrows the range by a condition that compares `time` with a constant.
void narrow_by(const engine::Expression& condition, ExpressionId time, const engine::Program& program,
               std::optional<std::int64_t>& begin, std::optional<std::int64_t>& end) {
  const bool below = condition.calls("<") || condition.calls("<=");
  if (!below && !condition.calls(">") && !condition.calls(">=")) return;
  const bool mirrored = condition.arguments[1] == time;
  const engine::Expression& bound = program[condition.arguments[mirrored ? 0 : 1]];
  if (condition.arguments[mirrored ? 1 : 0] != time || bound.kind != engine::Expression::Kind::constant ||
      bound.constant.null || !engine::in_range(bound.constant.bits)) {
    return;
  }
  const bool inclusive = condition.calls("<=") || condition.calls(">=");
  if (below == mirrored) begin = std::max(begin.value_or(INT64_MIN), bound.constant.bits + (inclusive ? 0 : 1));
  if (below != mirrored) end = std::min(end.value_or(INT64_MAX), bound.constant.bits + (inclusive ? 1 : 0));
}

}  // namespace

// The call of `summary`, with `fewest` arguments or one more, that `node` must be.
Result<const PgQuery__FuncCall*> Binder::summary_in(const Node& node, std::string_view summary, std::size_t fewest,
                                                    std::string_view usage) const {
  const PgQuery__FuncCall* call = node.node_case == PG_QUERY__NODE__NODE_FUNC_CALL ? node.func_call : nullptr;
  if (call == nullptr || lower_case(builtin_name({call->funcname, call->n_funcname})) != summary ||
      call->n_args < fewest || call->n_args > fewest + 1) {
    return query_.fail_at(place_of(node), Errc::bad_input, "write {}({}) here", summary, usage);
  }
  GRIDFOLD_TRY(only_fields(call->base, {"funcname", "args", "agg_filter"}, query_, call->location));
  return call;
}

Result<Term> Binder::over_series(Reach reach, std::string_view name, const Arguments& arguments, const Term& time) {
  if (std::ranges::count(input_.identity, time.id) == 0) {
    return query_.fail_at(time.place, Errc::bad_input,
                          "give the readings' time here: ts, or a time that the subquery groups by");
  }
  Window window{reach, all_but(input_.identity, time.id), {{time.id}}};
  GRIDFOLD_ASSIGN(window.call, terms_.window_call(name, arguments, time.place));
  if (!terms_.slots_in(window.call.arguments[0]).empty() &&
      terms_.slots_in(window.call.arguments[0], window.partition).empty()) {
    return query_.fail_at(time.place, Errc::bad_input,
                          "the value is one of the keys that name a series here: aggregate it in the subquery");
  }
  return add_window(std::move(window), time.place);
}

// FILTER chooses the steps that count, so those of opposite filters add up to the whole.
Result<Ids> Binder::step_filters(const PgQuery__FuncCall& summary) {
  if (summary.agg_filter == nullptr) return Ids();
  return bind_condition(*summary.agg_filter).map([](const Term& filter) { return Ids{filter.id}; });
}

// delta, num_resets and num_rollovers.
Result<Term> Binder::bind_register(std::string_view name, Nodes arguments, Place place) {
  GRIDFOLD_ASSIGN(const auto* call, summary_in(*arguments[0], "counter_agg", 2, "ts, register [, modulus]"));
  const bool outer_flag = std::exchange(in_aggregate_, true);
  const auto as_decimal = [&](const Node& node) {
    return bind(node).and_then([&](const Term& term) {
      return terms_.type_of(term) == ValueType::real ? terms_.cast(term, ValueType::decimal)
                                                     : terms_.widen(term, ValueType::decimal);
    });
  };
  GRIDFOLD_ASSIGN(const Term time, bind_as(*call->args[0], ValueType::timestamp));
  const Result<Term> reading = as_decimal(*call->args[1]);
  GRIDFOLD_ASSIGN(const Ids filters, step_filters(*call));
  const Result<Term> modulus = call->n_args > 2 ? as_decimal(*call->args[2]) : terms_.null(place);
  in_aggregate_ = outer_flag;
  const auto walk = [&](std::string_view part) { return over_series(Reach::series, part, {reading, modulus}, time); };
  if (name != "delta")
    return sum_of(walk(name == "num_resets" ? "$register_resets" : "$register_rollovers"), filters, place);
  Result<Term> step = terms_.call("-", {reading, walk("$register_base")}, place);
  if (call->n_args > 2) {
    const Result<Term> rolled_over = terms_.call("=", {walk("$register_rollovers"), terms_.integer(1, place)}, place);
    step = terms_.call("if", {rolled_over, terms_.call("+", {step, modulus}, place), step}, place);
  }
  return sum_of(step, filters, place);
}

// average and integral, and both with interpolated_ before them.
Result<Term> Binder::bind_time_weight(std::string_view name, Nodes arguments, Place place) {
  GRIDFOLD_ASSIGN(const auto* call,
                  summary_in(*arguments[0], "time_weight", 3, "'LOCF' or 'Linear', ts, value [, longest gap]"));
  const char* written = text_literal(*call->args[0]);
  const std::string method = lower_case(written != nullptr ? written : "");
  if (method != "locf" && method != "linear" && method != "trapezoidal") {
    return query_.fail_at(place_of(*call->args[0]), Errc::bad_input, "the method is 'LOCF', for steps, or 'Linear'");
  }
  const bool outer_flag = std::exchange(in_aggregate_, true);
  GRIDFOLD_ASSIGN(const Term time, bind_as(*call->args[1], ValueType::timestamp));
  const Result<Term> value = bind_as(*call->args[2], ValueType::real);
  GRIDFOLD_ASSIGN(const Ids filters, step_filters(*call));
  in_aggregate_ = outer_flag;
  const auto as_term = [&](std::int64_t nanos) { return terms_.integer(nanos, place); };
  const Result<Term> gap = call->n_args > 3 ? read_duration(*call->args[3]).and_then(as_term) : terms_.null(place);
  const Result<Term> has_no_time = terms_.call("IS NULL", {time}, place);
  const auto area_under = [&](const Result<Term>& height) {
    const Reach reach = name.starts_with("interpolated") ? Reach::series_at_buckets : Reach::series_in_group;
    const Result<Term> timed = terms_.call("if", {has_no_time, terms_.null(place), height}, place);
    return sum_of(over_series(reach, "$area", {timed, time, terms_.truth(method != "locf", place), gap}, time), filters,
                  place);
  };
  if (name.ends_with("integral")) {
    const char* unit_name = arguments.size() > 1 ? text_literal(*arguments[1]) : "second";
    const TimeUnit* unit = find_time_unit(lower_case(unit_name != nullptr ? unit_name : ""));
    if (unit == nullptr || unit->length.nanos == 0) {
      return query_.fail_at(place_of(*arguments[1]), Errc::bad_input,
                            "name a unit of at most an hour here, such as 'hour'");
    }
    const Constant seconds = Constant::of(static_cast<double>(unit->length.nanos) / kNanosPerSecond);
    return terms_.call("/", {area_under(value), terms_.constant(seconds, ValueType::real, place)}, place);
  }
  const Result<Term> span =
      area_under(terms_.call("if", {terms_.call("IS NULL", {value}, place), terms_.null(place), as_term(1)}, place));
  return terms_.call("if",
                     {terms_.call(">", {span, as_term(0)}, place), terms_.call("/", {area_under(value), span}, place),
                      terms_.null(place)},
                     place);
}

Result<Term> Binder::bind_gapfill(std::string_view /*name*/, Nodes arguments, Place place) {
  GRIDFOLD_ASSIGN(const Interval width, read_interval(*arguments[0]));
  GRIDFOLD_ASSIGN(const Term time, bind_as(*arguments[1], ValueType::timestamp));
  GRIDFOLD_ASSIGN(const Term start, bucket(width, time, place));
  if (filling_ && filling_->bucket.id != start.id)
    return query_.fail_at(place, Errc::bad_input, "a query fills the gaps of one bucket");
  if (!filling_) filling_ = Filling{start, time, {width.months, width.days * kNanosPerDay + width.nanos}};
  for (std::size_t i = 2; i < arguments.size(); ++i) {
    GRIDFOLD_ASSIGN(const Term bound, bind_as(*arguments[i], ValueType::timestamp));
    const Constant* known = terms_.constant_of(bound);
    if (known == nullptr) return query_.fail_at(bound.place, Errc::bad_input, "the start and the end are constants");
    if (!known->null) (i == 2 ? filling_->begin : filling_->end) = known->bits;
  }
  return start;
}

// locf and interpolate.
Result<Term> Binder::bind_filler(std::string_view name, Nodes arguments, Place place) {
  Window window{Reach::filled_series};
  const Result<Term> value = bind(*arguments[0]);
  const Result<Term> bucket_to_come = terms_.constant({.null = true}, ValueType::timestamp, place);
  GRIDFOLD_ASSIGN(window.call, name == "locf" ? terms_.window_call(name, {value}, place)
                                              : terms_.window_call("$interpolate", {value, bucket_to_come}, place));
  return add_window(std::move(window), place);
}

// Supplies what was not known before GROUP BY was bound.
Result<> Binder::fit_to_groups(Window& window) {
  const Ids keys = group_keys.value_or(Ids());
  if (window.reach == Reach::filled_series && filling_) {
    window.partition = all_but(keys, filling_->bucket.id);
    window.order = {{filling_->bucket.id}};
    if (window.call.arguments.size() == 2) window.call.arguments[1] = filling_->bucket.id;
  }
  if (window.reach != Reach::series_at_buckets) return {};

  const Place place = window.result.place;
  const auto is_bucket = [&](ExpressionId id) {
    return terms_.program()[id].calls("$bucket") && terms_.program()[id].arguments.back() == window.order[0].output;
  };
  if (std::ranges::count_if(keys, is_bucket) != 1) {
    return query_.fail_at(place, Errc::bad_input, "interpolating needs one bucket of this time in GROUP BY");
  }
  const Term start{*std::ranges::find_if(keys, is_bucket), place};
  const auto as_terms = [place](const Ids& ids) {
    Arguments terms;
    for (const ExpressionId id : ids) terms.emplace_back(Term{id, place});
    return terms;
  };
  Arguments of_bucket = as_terms(terms_.program()[start.id].arguments);
  of_bucket.back() = start;
  Arguments arguments = as_terms(window.call.arguments);
  arguments.insert(arguments.end(), {start, terms_.call("$bucket_end", of_bucket, place)});
  GRIDFOLD_ASSIGN(window.call, terms_.window_call("$area", arguments, place));
  return {};
}

// A reading's share counts only where the next reading has the same `keys`. A group may recur, as an hour of the day
// does.
Result<> Binder::keep_within(const Window& area, const Ids& keys) {
  const Place place = area.result.place;
  for (const ExpressionId key : keys) {
    if (terms_.slots_in(key, area.partition).empty()) continue;
    Window alike{Reach::series, area.partition, area.order};
    GRIDFOLD_ASSIGN(alike.call, terms_.window_call("$next_is_alike", {Term{area.call.arguments[0]}, Term{key}}, place));
    const Result<Term> stays = add_window(std::move(alike), place);
    for (engine::AggregateCall& sum : aggregates_) {
      if (sum.arguments.size() != 1 || std::ranges::count(terms_.slots_in(sum.arguments[0]), area.result.id) == 0)
        continue;
      const Term share{sum.arguments[0], place};
      const Result<Term> counts = terms_.call("OR", {stays, terms_.call("IS NULL", {share}, place)}, place);
      GRIDFOLD_ASSIGN(const Term kept, terms_.call("if", {counts, share, terms_.integer(0, place)}, place));
      sum.arguments[0] = kept.id;
    }
  }
  return {};
}

Result<> Binder::add_series_windows(Relation& relation) {
  std::vector<Window> walks;
  std::ranges::copy_if(windows_, std::back_inserter(walks), &Window::precedes_grouping);
  if (walks.empty()) return {};
  SeriesNeeds needs{{walks[0].order[0].output, walks[0].result.place}, walks[0].partition};
  for (const Window& walk : walks) {
    const ExpressionId value = walk.call.arguments[0];
    needs.values.push_back(value);
    if (walk.reach != Reach::series_in_group && std::ranges::count(needs.neighbours_of, value) == 0)
      needs.neighbours_of.push_back(value);
    needs.needs_context |= walk.reach == Reach::series;
  }
  GRIDFOLD_ASSIGN(TimeConditions conditions, defer_time_conditions(relation, needs, context_));
  Ids keys = group_keys.value_or(Ids());
  std::ranges::copy(conditions.bounds, std::back_inserter(keys));
  for (const Window& walk : walks) {
    if (walk.reach == Reach::series_in_group) GRIDFOLD_TRY(keep_within(walk, keys));
  }
  if (std::ranges::any_of(relation.operations, &Operation::is_join)) {
    const Place place = needs.time.place;
    const Result<Term> repeats =
        terms_.call("=", {over_series(Reach::series, "lag", {needs.time}, needs.time), needs.time}, place);
    GRIDFOLD_ASSIGN(const Term guard, terms_.call("$refuse_repeat", {repeats}, place));
    conditions.all.insert(conditions.all.begin(), guard.id);
  }
  add_windows(relation, true);
  relation.filters = std::move(conditions.all);
  return {};
}

Result<engine::GapFill> Binder::gap_fill(const Relation& rows) const {
  const Filling filling = filling_.value_or(Filling());
  const Place place = filling.bucket.place;
  std::optional<std::int64_t> begin;
  std::optional<std::int64_t> end;
  Ids filters = rows.filters;
  for (const Operation& operation : rows.operations) std::ranges::copy(operation.filters, std::back_inserter(filters));
  for (const ExpressionId id : filters) narrow_by(terms_.program()[id], filling.time.id, terms_.program(), begin, end);
  begin = filling.begin ? filling.begin : begin;
  end = filling.end ? filling.end : end;
  if (!begin || !end) {
    return query_.fail_at(place, Errc::bad_input,
                          "gap filling needs a start and an end: bound the time in WHERE, as in ts >= '2024-03-01' AND "
                          "ts < '2024-04-01'");
  }
  engine::GapFill fill{all_but(group_keys.value_or(Ids()), filling.bucket.id), 0, filling.width, *begin, *end};
  fill.series_keys = static_cast<std::uint32_t>(fill.outputs.size());
  fill.outputs.push_back(filling.bucket.id);
  if (fill.buckets() <= engine::kMaxFilledBuckets) return fill;
  return query_.fail_at(place, Errc::limit,
                        "a series would have more than {:.0f} buckets: widen them, or narrow the range",
                        engine::kMaxFilledBuckets);
}

}  // namespace gridfold::sql
