// Functions and casts.
#include <algorithm>
#include <array>
#include <numbers>

#include "agent/columns/decimal.hpp"
#include "agent/engine/function.hpp"
#include "agent/engine/window_function.hpp"
#include "agent/sql/binder.hpp"
#include "schema/letter_case.hpp"

namespace gridfold::sql {
namespace {

template <class Value, std::size_t kSize>
const Value* look_up(const std::pair<std::string_view, Value> (&table)[kSize], std::string_view name) {
  const auto* found = std::ranges::find(table, name, &std::pair<std::string_view, Value>::first);
  return found == std::end(table) ? nullptr : &found->second;
}

constexpr std::pair<std::string_view, std::string_view> kOtherNames[] = {
    {"==", "="},
    {"^", "pow"},
    {"power", "pow"},
    {"mod", "%"},
    {"ceiling", "ceil"},
    {"log", "log10"},
    {"mean", "avg"},
    {"stddev", "stddev_samp"},
    {"variance", "var_samp"},
    {"dow", "dayofweek"},
    {"weekday", "dayofweek"},
    {"doy", "dayofyear"},
    {"dayofmonth", "day"},
    {"weekofyear", "week"},
    {"date_part", "extract"},
    {"datepart", "extract"},
    {"datetrunc", "date_trunc"},
    {"datediff", "date_diff"},
    {"quantile", "quantile_disc"},
    {"percentile_cont", "quantile_cont"},
    {"percentile_disc", "quantile_disc"},
    {"any_value", "min"},
    {"countif", "count_if"},
    {"first", "arg_min"},
    {"min_by", "arg_min"},
    {"argmin", "arg_min"},
    {"last", "arg_max"},
    {"max_by", "arg_max"},
    {"argmax", "arg_max"},
    {"lcase", "lower"},
    {"ucase", "upper"},
    {"len", "length"},
    {"char_length", "length"},
    {"substr", "substring"},
    {"btrim", "trim"},
    {"position", "strpos"},
    {"instr", "strpos"},
    {"prefix", "starts_with"},
    {"suffix", "ends_with"},
};

// By the parser's names for them. A DATE is the TIMESTAMP of its midnight.
constexpr std::pair<std::string_view, ValueType> kTypes[] = {
    {"bool", ValueType::boolean},          {"int2", ValueType::integer},
    {"int4", ValueType::integer},          {"int8", ValueType::integer},
    {"numeric", ValueType::decimal},       {"float8", ValueType::real},
    {"double", ValueType::real},           {"text", ValueType::text},
    {"varchar", ValueType::text},          {"timestamp", ValueType::timestamp},
    {"timestamptz", ValueType::timestamp}, {"date", ValueType::timestamp},
};

}  // namespace

std::string_view usual_name(std::string_view name) {
  const std::string_view* usual = look_up(kOtherNames, name);
  return usual == nullptr ? name : *usual;
}

struct Binder::Form {
  std::string_view name;
  std::size_t fewest_arguments;
  std::size_t most_arguments;
  Result<Term> (Binder::*bind)(std::string_view name, Nodes arguments, Place place);
};

const Binder::Form* Binder::find_form(std::string_view name) {
  static constexpr Form kForms[] = {
      {"now", 0, 0, &Binder::bind_simple_form},
      {"pi", 0, 0, &Binder::bind_simple_form},
      {"round", 1, 2, &Binder::bind_simple_form},
      {"ifnull", 2, 2, &Binder::bind_simple_form},
      {"epoch", 1, 1, &Binder::bind_simple_form},
      {"date", 1, 1, &Binder::bind_simple_form},
      {"dayname", 1, 1, &Binder::bind_simple_form},
      {"monthname", 1, 1, &Binder::bind_simple_form},
      {"concat", 1, SIZE_MAX, &Binder::bind_concat},
      {"time_bucket", 2, 4, &Binder::bind_time_call},
      {"date_trunc", 2, 2, &Binder::bind_time_call},
      {"extract", 2, 2, &Binder::bind_time_call},
      {"date_diff", 3, 3, &Binder::bind_date_diff},
      {"time_bucket_gapfill", 2, 4, &Binder::bind_gapfill},
      {"locf", 1, 1, &Binder::bind_filler},
      {"interpolate", 1, 1, &Binder::bind_filler},
      {"delta", 1, 1, &Binder::bind_register},
      {"num_resets", 1, 1, &Binder::bind_register},
      {"num_rollovers", 1, 1, &Binder::bind_register},
      {"average", 1, 1, &Binder::bind_time_weight},
      {"integral", 1, 2, &Binder::bind_time_weight},
      {"interpolated_average", 1, 1, &Binder::bind_time_weight},
      {"interpolated_integral", 1, 2, &Binder::bind_time_weight},
  };
  const Form* found = std::ranges::find(kForms, name, &Form::name);
  return found == std::end(kForms) ? nullptr : found;
}

Result<Term> Binder::bind_call(const PgQuery__FuncCall& call) {
  const Place place = call.location;
  const std::string written = lower_case(builtin_name({call.funcname, call.n_funcname}));
  const std::string_view name = usual_name(written);
  if (call.over != nullptr) return bind_window(name, call);
  if (is_aggregate(name)) return bind_aggregate(name, call);

  const Form* form = find_form(name);
  if (form == nullptr && !has_name(engine::functions(), name)) {
    const auto refuse = [&](std::string_view cure) {
      return query_.fail_at(place, Errc::bad_input, "{} {}", name, cure);
    };
    if (has_name(engine::window_functions(), name))
      return refuse("needs a window, as in OVER (PARTITION BY meter ORDER BY ts)");
    if (name == "counter_agg") return refuse("stands inside delta(), num_resets() or num_rollovers()");
    if (name == "time_weight") return refuse("stands inside average() or integral()");
    if (name == "like_escape") return query_.unsupported(query_.find({"escape"}, place));
    return query_.unsupported(place, fmt::format("the function {}", written.empty() ? query_.name_at(place) : written));
  }
  GRIDFOLD_TRY(only_fields(call.base, {"funcname", "args", "funcformat"}, query_, place));
  const Nodes nodes(call.args, call.n_args);
  if (form == nullptr) return terms_.call(name, bind_all(nodes), place);
  if (nodes.size() >= form->fewest_arguments && nodes.size() <= form->most_arguments)
    return (this->*form->bind)(name, nodes, place);
  return query_.unsupported(place, fmt::format("{} with {} arguments", written, nodes.size()));
}

Result<Term> Binder::bind_simple_form(std::string_view name, Nodes arguments, Place place) {
  if (name == "now") return now(place);
  if (name == "pi") return terms_.constant(Constant::of(std::numbers::pi), ValueType::real, place);
  if (name == "ifnull") return bind_pick(arguments, "", place);
  if (name == "epoch") return bind_seconds(*arguments[0]);
  if (name == "date") return as_date(bind(*arguments[0]), place);
  if (name == "round") {
    return terms_.call(
        "$round", {arguments.size() == 2 ? bind(*arguments[1]) : terms_.integer(0, place), bind(*arguments[0])}, place);
  }
  return terms_.call("strftime",
                     {bind(*arguments[0]), terms_.untyped({.text = name == "dayname" ? "%A" : "%B"}, place)}, place);
}

// Unlike ||, it passes over NULLs.
Result<Term> Binder::bind_concat(std::string_view /*name*/, Nodes arguments, Place place) {
  const Result<Term> nothing = terms_.constant({}, ValueType::text, place);
  Result<Term> whole = nothing;
  for (const Node* argument : arguments) {
    const Result<Term> part = bind_as_text(*argument);
    whole = terms_.call("||", {whole, terms_.call("if", {terms_.call("IS NULL", {part}, place), nothing, part}, place)},
                        place);
    GRIDFOLD_TRY(whole);
  }
  return whole;
}

Result<Term> Binder::bind_pick(Nodes nodes, std::string_view beats, Place place) {
  GRIDFOLD_ASSIGN(std::vector<Term> choices, all_bound(bind_all(nodes)));
  GRIDFOLD_TRY(terms_.unify(choices));
  Result<Term> picked = choices.front();
  for (const Term& next : std::span(choices).subspan(1)) {
    Result<Term> yields = terms_.call("IS NULL", {picked}, place);
    if (!beats.empty()) yields = terms_.call("OR", {yields, terms_.call(beats, {next, picked}, place)}, place);
    picked = terms_.call("if", {yields, next, picked}, place);
  }
  return picked;
}

Result<Term> Binder::bind_cast(const PgQuery__TypeCast& cast) {
  const PgQuery__TypeName& type = *cast.type_name;
  const Place place = type.location;
  GRIDFOLD_TRY(only_fields(cast.base, {"arg", "type_name"}, query_, place));
  GRIDFOLD_TRY(only_fields(type.base, {"names", "typmods", "typemod"}, query_, place));
  const std::string_view name = builtin_name({type.names, type.n_names});
  if (name == "interval") return query_.unsupported(place, "an interval as a value");
  if (name == "time" && type.n_typmods == 0)
    return bind(*cast.arg).and_then([&](const Term& value) { return as_time_of_day(value, place); });
  const ValueType* to = look_up(kTypes, name);
  if (name == "float4" || lower_case(query_.name_at(place)) == "float") {  // DuckDB's FLOAT has 32 bits.
    return query_.fail_at(place, Errc::unsupported, "single precision is not supported yet: cast to DOUBLE");
  }
  if (to == nullptr) return query_.unsupported(place, fmt::format("the type {}", query_.name_at(place)));

  GRIDFOLD_ASSIGN(const Term argument, bind(*cast.arg));
  GRIDFOLD_ASSIGN(const Term value, terms_.cast(argument, *to));
  if (name == "numeric") return bind_decimal_cast(value, {type.typmods, type.n_typmods}, place);
  if (type.n_typmods > 0) return query_.unsupported(place, "a length or precision for this type");
  if (name == "date") return as_date(value, place);
  if (name == "int2") return within(value, INT16_MIN - 1, INT16_MAX + 1, place);
  if (name == "int4") return within(value, std::int64_t{INT32_MIN} - 1, std::int64_t{INT32_MAX} + 1, place);
  return value;
}

Result<Term> Binder::bind_decimal_cast(const Term& value, Nodes modifiers, Place place) {
  constexpr std::int32_t kMostWholeDigits = 18;  // As many as a BIGINT has; DOUBLE keeps fewer anyway.
  std::array<std::int32_t, 2> sizes{18, modifiers.empty() ? 3 : 0};  // Precision and scale, with DuckDB's defaults.
  for (std::size_t i = 0; i < modifiers.size(); ++i) {
    const std::int32_t* size = integer_literal(*modifiers[i]);
    if (size == nullptr || i >= sizes.size()) return query_.unsupported(place_of(*modifiers[i]));
    sizes.at(i) = *size;
  }
  const auto [precision, scale] = sizes;
  if (scale < 0 || scale > kMaxScale || precision < std::max(scale, 1)) {
    return query_.fail_at(place, Errc::bad_input, "DECIMAL(p, s) takes s from 0 to {}, and p from s up", kMaxScale);
  }
  Result<Term> rounded = terms_.call("$round", {terms_.integer(scale, place), value}, place);
  if (precision - scale > kMostWholeDigits) return rounded;
  std::int64_t limit = 1;
  for (std::int32_t digit = scale; digit < precision; ++digit) limit *= 10;
  return within(rounded, -limit, limit, place);
}

// `value`, which must lie strictly between the two.
Result<Term> Binder::within(const Result<Term>& value, std::int64_t low, std::int64_t high, Place place) {
  const Arguments sides{terms_.call(">", {value, terms_.integer(low, place)}, place),
                        terms_.call("<", {value, terms_.integer(high, place)}, place)};
  return terms_.call("$require", {value, terms_.call("AND", sides, place)}, place);
}

}  // namespace gridfold::sql
