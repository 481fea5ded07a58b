// Intervals, buckets, the parts of a time, and the clock.
#include <algorithm>

#include "agent/engine/function.hpp"
#include "agent/sql/binder.hpp"
#include "schema/letter_case.hpp"

namespace gridfold::sql {
namespace {

// The unit of INTERVAL '2' HOUR, which the parser gives as a bit. Empty for the ranges, such as DAY TO HOUR.
std::string_view qualifier_of(const PgQuery__TypeName& type) {
  constexpr std::pair<int, std::string_view> kBits[] = {{1, "month"}, {2, "year"},    {3, "day"},
                                                        {10, "hour"}, {11, "minute"}, {12, "second"}};
  const std::int32_t* mask = type.n_typmods == 1 ? integer_literal(*type.typmods[0]) : nullptr;
  for (const auto& [bit, unit] : kBits) {
    if (mask != nullptr && *mask == 1 << bit) return unit;
  }
  return {};
}

}  // namespace

bool Binder::is_interval(const Node& node) {
  if (node.node_case != PG_QUERY__NODE__NODE_TYPE_CAST) return false;
  return builtin_name({node.type_cast->type_name->names, node.type_cast->type_name->n_names}) == "interval";
}

Result<Interval> Binder::read_interval(const Node& node) const {
  const Node& literal = is_interval(node) ? *node.type_cast->arg : node;
  const Place place = place_of(literal);
  const char* written = text_literal(literal);
  if (written == nullptr) return query_.unsupported(place, "an interval that is not written out, as in '15 minutes',");
  std::string text = written;
  if (is_interval(node)) {
    const PgQuery__TypeName& type = *node.type_cast->type_name;
    GRIDFOLD_TRY(only_fields(node.type_cast->base, {"arg", "type_name"}, query_, place));
    GRIDFOLD_TRY(only_fields(type.base, {"names", "typmods", "typemod"}, query_, type.location));
    if (type.n_typmods > 0 &&
        (qualifier_of(type).empty() || text.find_first_not_of("-0123456789") != std::string::npos)) {
      return query_.unsupported(place, "this form of interval");
    }
    text += qualifier_of(type);
  }
  if (const auto interval = parse_interval(text)) return *interval;
  return query_.fail_at(place, Errc::bad_input, "this is not an interval: write it as '15 minutes' or '1 day 6 hours'");
}

Result<std::int64_t> Binder::read_duration(const Node& node) const {
  GRIDFOLD_ASSIGN(const Interval interval, read_interval(node));
  if (interval.months == 0) return interval.days * kNanosPerDay + interval.nanos;
  return query_.fail_at(place_of(is_interval(node) ? *node.type_cast->arg : node), Errc::bad_input,
                        "months differ in length: give this in days");
}

// Of an interval, of a difference of two times, which is its seconds already, or else from 1970 to a time.
Result<Term> Binder::bind_seconds(const Node& node) {
  const Place place = place_of(node);
  if (is_interval(node)) {
    GRIDFOLD_ASSIGN(const std::int64_t nanos, read_duration(node));
    return terms_.constant(Constant::of(static_cast<double>(nanos) / kNanosPerSecond), ValueType::real, place);
  }
  if (!is_difference(node)) {
    GRIDFOLD_ASSIGN(const Term term, bind(node));
    return terms_.type_of(term) == ValueType::real ? term : terms_.call("epoch", {term}, place);
  }
  return terms_.call(
      "$seconds_since",
      {bind_as(*node.a_expr->lexpr, ValueType::timestamp), bind_as(*node.a_expr->rexpr, ValueType::timestamp)}, place);
}

// Times differ by seconds, and dates by days, so many of which can also be added to a date.
Result<Term> Binder::time_arithmetic(std::string_view sign, const Term& time, const Term& other, Place place) {
  const bool is_date = terms_.guise_of(time) == Guise::date;
  if (is_date && terms_.type_of(other) == ValueType::integer) {
    const Result<Term> zero = terms_.integer(0, place);
    return terms_.as_guise(
        Guise::date, terms_.call("$add_interval", {zero, terms_.call(sign, {zero, other}, place), zero, time}, place));
  }
  if (sign == "+")
    return query_.fail_at(place, Errc::bad_input, "add an interval to a time, as in ts + INTERVAL '1 day'");
  const Result<Term> seconds = terms_.call("$seconds_since", {time, terms_.widen(other, ValueType::timestamp)}, place);
  if (!is_date || (!other.untyped && terms_.guise_of(other) != Guise::date)) return seconds;
  GRIDFOLD_ASSIGN(const Term days,
                  terms_.call("/", {seconds, terms_.integer(kNanosPerDay / kNanosPerSecond, place)}, place));
  return terms_.cast(days, ValueType::integer);
}

Result<Term> Binder::as_date(const Result<Term>& value, Place place) {
  GRIDFOLD_TRY(value);
  return terms_.as_guise(Guise::date, bucket({.days = 1}, terms_.cast(*value, ValueType::timestamp), place));
}

// A text gets a term of its own, so that its other uses stay text.
Result<Term> Binder::as_time_of_day(const Term& value, Place place) {
  const bool is_text = terms_.type_of(value) == ValueType::text;
  return terms_.as_guise(Guise::time_of_day,
                         terms_.call(is_text ? "||" : "strftime",
                                     {value, terms_.untyped({.text = is_text ? "" : "%H:%M:%S"}, place)}, place));
}

bool Binder::is_difference(const Node& node) {
  if (node.node_case != PG_QUERY__NODE__NODE_A_EXPR) return false;
  const PgQuery__AExpr& expression = *node.a_expr;
  return builtin_name({expression.name, expression.n_name}) == "-" && expression.lexpr != nullptr &&
         !is_interval(*expression.rexpr);
}

Result<Term> Binder::bind_shift(const Result<Term>& time, const Node& interval, std::int64_t sign, Place place) {
  GRIDFOLD_TRY(time);
  GRIDFOLD_ASSIGN(const Interval by, read_interval(interval));
  const auto setting = [&](std::int64_t value) { return terms_.integer(sign * value, place); };
  return terms_.call(
      "$add_interval",
      {setting(by.months), setting(by.days), setting(by.nanos), terms_.widen(*time, ValueType::timestamp)}, place);
}

Result<Term> Binder::bucket(const Interval& width, const Result<Term>& time, Place place, const Arguments& alignment) {
  const std::int64_t nanos = width.days * kNanosPerDay + width.nanos;
  if (width.months < 0 || nanos < 0 || (width.months == 0) == (nanos == 0)) {
    return query_.fail_at(place, Errc::bad_input, "a bucket is longer than zero, and is whole months or has none");
  }
  Arguments arguments{terms_.integer(width.months, place), terms_.integer(nanos, place), time};
  arguments.insert(arguments.end() - 1, alignment.begin(), alignment.end());
  return terms_.call("$bucket", arguments, place);
}

// After the width and the time may come a zone, an offset, or both.
Result<Term> Binder::bind_bucket(Nodes arguments, Place place) {
  GRIDFOLD_ASSIGN(const Interval width, read_interval(*arguments[0]));
  GRIDFOLD_ASSIGN(const Term time, bind_as(*arguments[1], ValueType::timestamp));
  std::int64_t offset = 0;
  std::string zone(terms_.zone().name());
  for (const Node* node : arguments.subspan(2)) {
    if (is_interval(*node)) {
      GRIDFOLD_ASSIGN(offset, read_duration(*node));
      continue;
    }
    const char* name = text_literal(*node);
    if (name == nullptr)
      return query_.fail_at(
          place, Errc::bad_input,
          "time_bucket takes a zone such as 'Asia/Tokyo' and an offset such as INTERVAL '6 hours', but no origin");
    const Result<Zone> named = Zone::named(name);
    if (!named) return query_.pointing_at(place_of(*node), named.error());
    zone = named->name();
  }
  if (offset == 0 && zone == terms_.zone().name()) return bucket(width, time, place);
  return bucket(width, time, place, {terms_.integer(offset, place), terms_.untyped({.text = zone}, place)});
}

// time_bucket, date_trunc and extract, each of which starts with a unit and a time.
Result<Term> Binder::bind_time_call(std::string_view name, Nodes arguments, Place place) {
  if (name == "time_bucket") return bind_bucket(arguments, place);
  const char* literal = text_literal(*arguments[0]);
  if (name == "extract" && literal != nullptr && lower_case(literal) == "epoch") return bind_seconds(*arguments[1]);
  GRIDFOLD_ASSIGN(const Term time, bind_as(*arguments[1], ValueType::timestamp));
  const Place unit_place = place_of(*arguments[0]);
  if (literal == nullptr) return query_.fail_at(unit_place, Errc::bad_input, "name a unit here, such as 'hour'");
  const std::string spelling = lower_case(literal);
  const TimeUnit* unit = find_time_unit(spelling);
  if (name == "date_trunc" && unit != nullptr) return bucket(unit->length, time, place);

  const std::string_view part = unit != nullptr ? unit->name : usual_name(spelling);
  const bool is_part = engine::find_overload<engine::Function>(engine::time_functions(), part,
                                                               std::array{ValueType::timestamp}) != nullptr;
  if (name == "extract" && is_part) return terms_.call(part, {time}, place);
  return query_.unsupported(unit_place, fmt::format("the unit '{}'", spelling));
}

// How many starts of the unit lie after the first time, up to the second.
Result<Term> Binder::bind_date_diff(std::string_view /*name*/, Nodes arguments, Place place) {
  const char* literal = text_literal(*arguments[0]);
  const TimeUnit* unit = find_time_unit(lower_case(literal != nullptr ? literal : ""));
  if (unit == nullptr || unit->length.days > 1)
    return query_.unsupported(place_of(*arguments[0]), "this unit of date_diff");
  const auto start_of = [&](const Node* time) {
    return bucket(unit->length, bind_as(*time, ValueType::timestamp), place);
  };
  const Result<Term> seconds = terms_.call("$seconds_since", {start_of(arguments[2]), start_of(arguments[1])}, place);

  // No start of a day or a month is half a unit off where units of mean length would put it.
  constexpr double kDaysPerMonth = 365.2425 / 12;
  const Interval& length = unit->length;
  const double days = static_cast<double>(length.months) * kDaysPerMonth + static_cast<double>(length.days);
  const Constant mean = Constant::of(days * 86'400 + static_cast<double>(length.nanos) / kNanosPerSecond);
  GRIDFOLD_ASSIGN(const Term units, terms_.call("/", {seconds, terms_.constant(mean, ValueType::real, place)}, place));
  return terms_.cast(units, ValueType::integer);
}

Result<Term> Binder::now(Place place) {
  return terms_.constant({.bits = context_.setting.now}, ValueType::timestamp, place);
}

Result<Term> Binder::bind_clock(const PgQuery__SQLValueFunction& clock) {
  const Place place = clock.location;
  GRIDFOLD_TRY(only_fields(clock.base, {"op", "typmod"}, query_, place));
  if (clock.op == PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_TIMESTAMP) return now(place);
  if (clock.op == PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_DATE) return as_date(now(place), place);
  return query_.unsupported(place);
}

}  // namespace gridfold::sql
