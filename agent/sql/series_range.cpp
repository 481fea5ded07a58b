#include "agent/sql/series_range.hpp"

#include <algorithm>

namespace gridfold::sql {
namespace {

// So far a neighbour is looked for at first: meters may be read monthly.
constexpr std::int64_t kUsualEdgeGap = 35 * kNanosPerDay;
constexpr std::int64_t kGlitchContext = kNanosPerDay;

// Both ends are in it, and no time lies beyond the defaults.
struct TimeRange {
  std::int64_t low = -engine::kLastMoment;
  std::int64_t high = engine::kLastMoment;

  [[nodiscard]] TimeRange widened(std::int64_t margin) const {
    return {std::max(low, margin - engine::kLastMoment) - margin,
            std::min(high, engine::kLastMoment - margin) + margin};
  }
};

struct Edges {
  TimeRange range;  // With the neighbours in it.
  bool some_lack_an_earlier = false;
};

class TimeDeferral {
 public:
  TimeDeferral(Relation& rows, const SeriesNeeds& needs, QueryContext& context)
      : rows_(rows), needs_(needs), context_(context), terms_(context.terms), place_(needs.time.place) {}

  Result<TimeConditions> run() && {
    const auto is_join = [](const Operation& operation) {
      const auto* join = std::get_if<JoinRows>(&operation.what);
      return join != nullptr && !join->appends;
    };
    const std::span joins(std::find_if_not(rows_.operations.rbegin(), rows_.operations.rend(), is_join).base(),
                          rows_.operations.end());
    for (Operation& operation : joins) GRIDFOLD_TRY(take_from(operation));
    GRIDFOLD_TRY(take_from(rows_.filters));
    GRIDFOLD_TRY(check_values_are_apart());
    if (rows_.table == nullptr || joins.size() < rows_.operations.size()) return std::move(taken_);

    GRIDFOLD_ASSIGN(TimeRange range, find_bounds());
    if (!taken_.bounds.empty() && !needs_.neighbours_of.empty()) {
      GRIDFOLD_ASSIGN(Edges edges, find_edges(range, range.widened(kUsualEdgeGap)));
      if (edges.some_lack_an_earlier && engine::in_range(range.low)) {
        GRIDFOLD_ASSIGN(edges, find_edges(range, {.high = range.widened(kUsualEdgeGap).high}));
      }
      range = edges.range;
    }
    GRIDFOLD_TRY(bound(rows_, range.widened(needs_.needs_context ? kGlitchContext : 0)));
    return std::move(taken_);
  }

 private:
  [[nodiscard]] bool reads_timed_join(ExpressionId id) const {
    const Ids slots = terms_.slots_in(id);
    return std::ranges::any_of(timed_joins_, [&](const JoinRows* join) {
      return std::ranges::any_of(
          slots, [&](ExpressionId slot) { return slot == join->right_row || join->is_right(slot, terms_); });
    });
  }

  [[nodiscard]] bool is_timed(ExpressionId id) const {
    return terms_.slots_in(id) != terms_.slots_in(id, {needs_.time.id}) || reads_timed_join(id);
  }

  struct TimeUse {
    bool rules_moments_out = false;  // As `ts <> '...'` does, which names a bad reading and no hours.
    bool chooses_steps = false;
  };

  [[nodiscard]] TimeUse time_use_of(ExpressionId id, bool negated = false) const {
    const engine::Expression& part = terms_.program()[id];
    if (part.calls("NOT")) return time_use_of(part.arguments[0], !negated);
    if (part.calls("AND") || part.calls("OR")) {
      TimeUse use;
      for (const ExpressionId side : part.arguments) {
        const TimeUse of_side = time_use_of(side, negated);
        use = {use.rules_moments_out || of_side.rules_moments_out, use.chooses_steps || of_side.chooses_steps};
      }
      return use;
    }
    const bool differs = negated ? part.calls("=") || part.calls("IN") : part.calls("<>");
    const bool names_moments =
        differs && std::ranges::count(part.arguments, needs_.time.id) == 1 &&
        std::ranges::count_if(part.arguments, [&](ExpressionId argument) { return is_timed(argument); }) == 1;
    return {names_moments, !names_moments && is_timed(id)};
  }

  // What chooses steps leaves the readings in the series, so it must not be about their values.
  [[nodiscard]] Result<> check_values_are_apart() const {
    Ids identity = needs_.series;
    identity.push_back(needs_.time.id);
    for (const ExpressionId value : needs_.values) {
      if (reads_timed_join(value)) {
        return context_.query.fail_at(place_, Errc::bad_input,
                                      "the value reads a column that is joined by time: multiply outside, as in "
                                      "delta(...) * factor, and add that column to GROUP BY");
      }
      const Ids measured = terms_.slots_in(value, identity);
      for (const ExpressionId condition : taken_.all) {
        if (std::ranges::find_first_of(measured, terms_.slots_in(condition)) == measured.end()) continue;
        return context_.query.fail_at(place_, Errc::bad_input,
                                      "one condition is on both the time and the value, so it could choose steps or "
                                      "remove readings: join the two by AND, or use FILTER");
      }
    }
    return {};
  }

  Result<> take_from(Ids& filters) {
    for (const ExpressionId condition : std::exchange(filters, {})) {
      const TimeUse use = time_use_of(condition);
      if (use.chooses_steps && use.rules_moments_out) {
        return context_.query.fail_at(place_, Errc::bad_input,
                                      "one condition both chooses times and rules a single moment out, so it could "
                                      "choose steps or remove readings: join the two by AND");
      }
      (use.chooses_steps ? taken_.all : filters).push_back(condition);
    }
    return {};
  }

  Result<> take_from(Operation& operation) {
    GRIDFOLD_TRY(take_from(operation.filters));
    auto& join = std::get<JoinRows>(operation.what);
    const auto timed = [&](ExpressionId id) { return is_timed(id); };
    if (std::ranges::none_of(join.left_keys, timed) && std::ranges::none_of(join.conditions, timed)) return {};
    timed_joins_.push_back(&join);
    if (std::exchange(join.outer, true)) return {};
    GRIDFOLD_ASSIGN(const Term paired, is_known(join.right_row));
    taken_.all.push_back(paired.id);
    return {};
  }

  Result<Term> is_known(ExpressionId id) {
    return terms_.call("NOT", {terms_.call("IS NULL", {Term{id, place_}}, place_)}, place_);
  }

  Result<ExpressionId> time_is(std::string_view sign, std::int64_t moment) {
    const Result<Term> bound = terms_.constant({.bits = moment}, ValueType::timestamp, place_);
    return terms_.call(sign, {needs_.time, bound}, place_).map([](const Term& term) { return term.id; });
  }

  // As the nodes would see them, to skip splits by.
  Result<TimeRange> find_bounds() {
    TimeRange range;
    for (const ExpressionId condition : taken_.all) {
      if (!terms_.slots_in(condition, {needs_.time.id}).empty()) continue;
      const Relation alone{
          .table = rows_.table, .fields = rows_.fields, .filters = {condition}, .columns = {{.id = needs_.time.id}}};
      GRIDFOLD_ASSIGN(const engine::QueryPlan query, lower(alone, terms_));
      for (const ColumnRange& found : engine::scan_ranges(query.plan)) {
        taken_.bounds.push_back(condition);
        if (found.low) range.low = std::max(range.low, std::get<std::int64_t>(*found.low));
        if (found.high) range.high = std::min(range.high, std::get<std::int64_t>(*found.high));
      }
    }
    return range;
  }

  Result<> bound(Relation& rows, const TimeRange& range) {
    Ids& filters = rows.operations.empty() ? rows.filters : rows.operations.front().filters;
    for (const auto& [sign, moment] : {std::pair(">=", range.low), std::pair("<=", range.high)}) {
      if (!engine::in_range(moment)) continue;
      GRIDFOLD_ASSIGN(const ExpressionId condition, time_is(sign, moment));
      filters.insert(filters.begin(), condition);
    }
    return {};
  }

  Result<> add_time_aggregate(GroupRows& group, std::string_view name, Ids filters) {
    GRIDFOLD_ASSIGN(group.grouping.aggregates.emplace_back(), terms_.aggregate(name, {needs_.time}, place_));
    group.grouping.aggregates.back().filters = std::move(filters);
    GRIDFOLD_ASSIGN(const Term slot, terms_.slot(ValueType::timestamp, place_));
    group.results.push_back(slot.id);
    return {};
  }

  // Asks each series that has a reading in the range for its last before it and its first after it.
  Result<Edges> find_edges(const TimeRange& range, const TimeRange& searched) {
    Relation edges = rows_;
    GRIDFOLD_TRY(bound(edges, searched));
    GRIDFOLD_ASSIGN(const ExpressionId before, time_is("<", range.low));
    GRIDFOLD_ASSIGN(const ExpressionId after, time_is(">", range.high));
    GroupRows group{{.keys = needs_.series}};
    GRIDFOLD_TRY(add_time_aggregate(group, "min", taken_.bounds));
    for (const ExpressionId value : needs_.neighbours_of) {
      GRIDFOLD_ASSIGN(const Term known, is_known(value));
      GRIDFOLD_TRY(add_time_aggregate(group, "max", {before, known.id}));
      GRIDFOLD_TRY(add_time_aggregate(group, "min", {after, known.id}));
    }
    edges.columns.clear();
    for (const ExpressionId result : group.results) edges.columns.push_back({.id = result});
    edges.group(std::move(group.grouping), std::move(group.results));
    GRIDFOLD_ASSIGN(const engine::QueryPlan query, lower(edges, terms_));
    Edges found{range};
    GRIDFOLD_TRY(context_.setting.ask(query, [&](const Batch& series) {
      for (std::size_t column = 1; column < series.columns.size(); ++column) {
        const Column& times = series.columns[column];
        for (std::size_t row = 0; row < series.rows(); ++row) {
          if (series.columns[0].is_null(row)) continue;
          found.some_lack_an_earlier |= times.is_null(row) && column % 2 == 1;
          if (times.is_null(row)) continue;
          const std::int64_t time = times.integers[row];
          found.range = {std::min(found.range.low, time), std::max(found.range.high, time)};
        }
      }
      return Result<>();
    }));
    return found;
  }

  Relation& rows_;
  const SeriesNeeds& needs_;
  QueryContext& context_;
  Terms& terms_;
  Place place_;
  TimeConditions taken_;
  std::vector<const JoinRows*> timed_joins_;
};

}  // namespace

Result<TimeConditions> defer_time_conditions(Relation& rows, const SeriesNeeds& needs, QueryContext& context) {
  return TimeDeferral(rows, needs, context).run();
}

}  // namespace gridfold::sql
