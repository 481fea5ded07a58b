// Functions, aggregates and casts.
#include <algorithm>
#include <array>
#include <numbers>

#include "agent/columns/decimal.hpp"
#include "agent/engine/aggregate.hpp"
#include "agent/engine/function.hpp"
#include "agent/sql/binder.hpp"
#include "schema/letter_case.hpp"

namespace gridfold::sql {
namespace {

template <class Entry>
bool has_name(std::span<const Entry> table, std::string_view name) {
  return std::ranges::any_of(table, [&](const Entry& entry) { return entry.signature.name == name; });
}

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

Result<Term> Binder::bind_call(const PgQuery__FuncCall& call) {
  const Place place = call.location;
  const std::string written = lower_case(builtin_name({call.funcname, call.n_funcname}));
  const std::string_view name = usual_name(written);
  if (has_name(engine::aggregates(), name)) return bind_aggregate(name, call);
  if (call.over != nullptr) return query_.unsupported(place, "a window function");

  const Nodes nodes(call.args, call.n_args);
  const bool is_plain = has_name(engine::functions(), name) && !name.starts_with('$');
  const bool takes_unit = name == "time_bucket" || name == "date_trunc" || name == "extract";
  const bool is_constant = name == "now" || name == "pi";
  if (!is_plain && !takes_unit && !is_constant && name != "round" && name != "ifnull") {
    return query_.unsupported(place, fmt::format("the function {}", written.empty() ? query_.name_at(place) : written));
  }
  GRIDFOLD_TRY(only_fields(call.base, {"funcname", "args", "funcformat"}, query_, place));
  if (is_plain) return terms.call(name, bind_all(nodes), place);
  if (takes_unit && nodes.size() == 2) return bind_time_call(name, nodes, place);
  if (name == "ifnull" && nodes.size() == 2) return bind_pick(nodes, "", place);
  if (name == "now" && nodes.empty()) return now(place);
  if (name == "pi" && nodes.empty()) return terms.constant(Constant::of(std::numbers::pi), ValueType::real, place);
  if (name == "round" && (nodes.size() == 1 || nodes.size() == 2)) {
    return terms.call("$round", {nodes.size() == 2 ? bind(*nodes[1]) : terms.integer(0, place), bind(*nodes[0])},
                      place);
  }
  return query_.unsupported(place, fmt::format("{} with {} arguments", written, nodes.size()));
}

Result<Term> Binder::bind_aggregate(std::string_view name, const PgQuery__FuncCall& call) {
  const Place place = call.location;
  GRIDFOLD_TRY(only_fields(call.base, {"funcname", "args", "agg_star", "agg_filter"}, query_, place));
  if (std::exchange(in_aggregate_, true)) {
    return query_.fail_at(place, Errc::bad_input, "an aggregate cannot stand inside another");
  }
  std::vector<Term> arguments;
  for (const Node* node : Nodes(call.args, call.n_args)) {
    GRIDFOLD_ASSIGN(arguments.emplace_back(), bind(*node));
  }
  GRIDFOLD_ASSIGN(engine::AggregateCall aggregate, terms.aggregate(name, arguments, place));
  if (call.agg_filter != nullptr) {
    GRIDFOLD_ASSIGN(const Term filter, bind_condition(*call.agg_filter));
    aggregate.filters = {filter.id};
  }
  in_aggregate_ = false;

  const auto index = static_cast<std::size_t>(std::ranges::find(aggregates_, aggregate) - aggregates_.begin());
  if (index == engine::kMaxAggregates) {
    return query_.fail_at(place, Errc::limit, "a query has at most {} aggregates: split it", engine::kMaxAggregates);
  }
  const ValueType type = aggregate.aggregate->signature.result_for(terms.program().types_of(aggregate.arguments));
  if (index == aggregates_.size()) aggregates_.push_back(std::move(aggregate));
  GRIDFOLD_ASSIGN(const Term term, terms.column(static_cast<std::uint32_t>(scope_.fields.size() + index), type, place));
  return mentions_.emplace_back(term);
}

Result<Term> Binder::bind_pick(Nodes nodes, std::string_view beats, Place place) {
  std::vector<Term> choices;
  for (const Node* node : nodes) {
    GRIDFOLD_ASSIGN(choices.emplace_back(), bind(*node));
  }
  GRIDFOLD_TRY(terms.unify(choices));
  Result<Term> picked = choices.front();
  for (const Term& next : std::span(choices).subspan(1)) {
    Result<Term> yields = terms.call("IS NULL", {picked}, place);
    if (!beats.empty()) yields = terms.call("OR", {yields, terms.call(beats, {next, picked}, place)}, place);
    picked = terms.call("if", {yields, next, picked}, place);
  }
  return picked;
}

Result<Term> Binder::bind_cast(const PgQuery__TypeCast& cast) {
  const PgQuery__TypeName& type = *cast.type_name;
  const Place place = type.location;
  GRIDFOLD_TRY(only_fields(cast.base, {"arg", "type_name"}, query_, place));
  GRIDFOLD_TRY(only_fields(type.base, {"names", "typmods", "typemod"}, query_, place));
  const std::string_view name = builtin_name({type.names, type.n_names});
  if (name == "interval") return query_.unsupported(place, "an interval outside time_bucket or a sum with a time");
  const ValueType* to = look_up(kTypes, name);
  if (name == "float4" || lower_case(query_.name_at(place)) == "float") {  // DuckDB's FLOAT has 32 bits.
    return query_.fail_at(place, Errc::unsupported, "single precision is not supported yet: cast to DOUBLE");
  }
  if (to == nullptr) return query_.unsupported(place, fmt::format("the type {}", query_.name_at(place)));

  GRIDFOLD_ASSIGN(const Term argument, bind(*cast.arg));
  GRIDFOLD_ASSIGN(const Term value, terms.cast(argument, *to));
  if (name == "numeric") return bind_decimal_cast(value, {type.typmods, type.n_typmods}, place);
  if (type.n_typmods > 0) return query_.unsupported(place, "a length or precision for this type");
  if (name == "date") return bucket({.days = 1}, value, place);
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
  Result<Term> rounded = terms.call("$round", {terms.integer(scale, place), value}, place);
  if (precision - scale > kMostWholeDigits) return rounded;
  std::int64_t limit = 1;
  for (std::int32_t digit = scale; digit < precision; ++digit) limit *= 10;
  return within(rounded, -limit, limit, place);
}

// `value`, which must lie strictly between the two.
Result<Term> Binder::within(const Result<Term>& value, std::int64_t low, std::int64_t high, Place place) {
  const Arguments sides{terms.call(">", {value, terms.integer(low, place)}, place),
                        terms.call("<", {value, terms.integer(high, place)}, place)};
  return terms.call("$require", {value, terms.call("AND", sides, place)}, place);
}

}  // namespace gridfold::sql
