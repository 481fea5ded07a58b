#include "agent/sql/terms.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "agent/engine/aggregate.hpp"
#include "agent/engine/evaluator.hpp"
#include "agent/engine/window_function.hpp"
#include "schema/text.hpp"

namespace gridfold::sql {
namespace {

std::string_view name_of(ValueType type) { return sql_name(engine::column_type(type)); }

// 0 for what is no number.
int width_of(ValueType type) {
  return type == ValueType::integer ? 1 : type == ValueType::decimal ? 2 : type == ValueType::real ? 3 : 0;
}

// The expressions at which a walk down from `id` stops, each once, from left to right.
Ids leaves_of(const engine::Program& program, ExpressionId id, const std::function<bool(ExpressionId)>& descends) {
  Ids leaves;
  std::set<ExpressionId> seen;
  for (Ids pending{id}; !pending.empty();) {
    const ExpressionId next = pending.back();
    pending.pop_back();
    if (!seen.insert(next).second) continue;
    const Ids& arguments = program[next].arguments;
    descends(next) ? void(pending.insert(pending.end(), arguments.rbegin(), arguments.rend())) : leaves.push_back(next);
  }
  return leaves;
}

}  // namespace

Result<std::vector<Term>> all_bound(const std::vector<Result<Term>>& terms) {
  std::vector<Term> bound;
  for (const Result<Term>& term : terms) {
    GRIDFOLD_TRY(term);
    bound.push_back(*term);
  }
  return bound;
}

Ids Terms::slots_in(ExpressionId id, const Ids& given) const {
  const auto is_given = [&](ExpressionId part) { return std::ranges::count(given, part) > 0; };
  Ids slots = leaves_of(program_, id, [&](ExpressionId part) {
    return program_[part].kind != engine::Expression::Kind::column && !is_given(part);
  });
  std::erase_if(slots, is_given);
  return slots;
}

Ids Terms::conjuncts(ExpressionId condition) const {
  return leaves_of(program_, condition, [&](ExpressionId part) { return program_[part].calls("AND"); });
}

const Constant* Terms::constant_of(const Term& term) const {
  const engine::Expression& expression = program_[term.id];
  return expression.kind == engine::Expression::Kind::constant ? &expression.constant : nullptr;
}

Result<Term> Terms::placed(const Result<ExpressionId>& id, Place place) const {
  if (!id) return query_.pointing_at(place, id.error());
  return Term{*id, place};
}

Result<Term> Terms::slot(ValueType type, Place place) { return placed(program_.add_column(slots_++, type), place); }

Result<Term> Terms::as_guise(Guise guise, const Result<Term>& term) {
  if (term) guises_[term->id] = guise;
  return term;
}

Result<Term> Terms::result_slot(const engine::Signature& signature, const Ids& arguments, Place place) {
  const ValueType type = signature.result_for(program_.types_of(arguments));
  const bool picks = !arguments.empty() && program_[arguments[0]].type == type;
  return as_guise(picks ? guise_of({arguments[0]}) : Guise::none, slot(type, place));
}

Result<Term> Terms::constant(Constant value, ValueType type, Place place) {
  return placed(program_.add_constant(std::move(value), type), place);
}

Result<Term> Terms::integer(std::int64_t value, Place place) {
  return constant({.bits = value}, ValueType::integer, place);
}

Result<Term> Terms::untyped(Constant value, Place place) {
  GRIDFOLD_ASSIGN(const Term term, constant(std::move(value), ValueType::text, place));
  return Term{term.id, place, true};
}

Result<Term> Terms::cast(const Term& term, ValueType to) {
  const ValueType from = type_of(term);
  if (from == to) return Term{term.id, term.place};
  if (const Constant* value = constant_of(term); value != nullptr && value->null)
    return constant(*value, to, term.place);
  if (from == ValueType::timestamp && to == ValueType::text) {
    if (guise_of(term) == Guise::date)
      return call("strftime", {term, untyped({.text = "%Y-%m-%d"}, term.place)}, term.place);
    return query_.fail_at(term.place, Errc::unsupported,
                          "a time as text is not supported yet: use strftime(ts, '%Y-%m-%d %H:%M')");
  }
  if (engine::find_overload(engine::functions(), engine::cast_name(to), std::span(&from, 1)) == nullptr) {
    return query_.unsupported(term.place, fmt::format("a cast from {} to {}", name_of(from), name_of(to)));
  }
  return exact_call(engine::cast_name(to), std::span(&term, 1), term.place);
}

bool Terms::widens(const Term& term, ValueType to) const {
  const ValueType from = type_of(term);
  return term.untyped || from == to || (width_of(from) > 0 && width_of(from) < width_of(to));
}

Result<Term> Terms::widen(const Term& term, ValueType to) {
  if (widens(term, to)) return cast(term, to);
  return query_.fail_at(term.place, Errc::bad_input, "this is {}, where {} is needed", name_of(type_of(term)),
                        name_of(to));
}

ValueType Terms::widest(std::span<const Term> terms) const {
  const Term* widest = nullptr;
  for (const Term& term : terms) {
    if (!term.untyped && (widest == nullptr || widens(*widest, type_of(term)))) widest = &term;
  }
  return widest == nullptr ? ValueType::text : type_of(*widest);
}

Result<> Terms::unify(std::span<Term> terms) {
  const ValueType type = widest(terms);
  for (Term& term : terms) {
    GRIDFOLD_ASSIGN(term, widen(term, type));
  }
  return {};
}

template <class Entry>
Result<const Entry*> Terms::resolve(std::span<const Entry> table, std::string_view name, std::vector<Term>& arguments,
                                    Place place) {
  for (const Entry& entry : table) {
    const engine::Signature& signature = entry.signature;
    if (signature.name != name || !signature.takes(arguments.size())) continue;
    std::vector<Term> open;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (signature.parameter(i) == ValueType::any) open.push_back(arguments[i]);
    }
    const auto wanted = [&, shared = widest(open)](std::size_t i) {
      return signature.parameter(i) == ValueType::any ? shared : signature.parameter(i);
    };
    std::size_t fitting = 0;
    while (fitting < arguments.size() && widens(arguments[fitting], wanted(fitting))) ++fitting;
    if (fitting < arguments.size()) continue;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      GRIDFOLD_ASSIGN(arguments[i], cast(arguments[i], wanted(i)));
    }
    return &entry;
  }
  return no_overload(name, arguments, place);
}

Failure Terms::no_overload(std::string_view name, std::span<const Term> arguments, Place place) const {
  std::vector<std::string> types;
  for (const Term& term : arguments) types.emplace_back(name_of(type_of(term)));
  if (name.starts_with('$')) name.remove_prefix(1);
  if (types.empty()) return query_.fail_at(place, Errc::bad_input, "{} needs an argument", name);
  if (name.starts_with("arg_") && types.size() == 1)
    return query_.fail_at(place, Errc::bad_input, "give the value and then what orders the rows, as in last(kwh, ts)");
  return query_.fail_at(place, Errc::bad_input, "{} does not take {}: check the arguments, or add a cast", name,
                        format_list(types));
}

Result<Term> Terms::call(std::string_view name, const std::vector<Result<Term>>& arguments, Place place) {
  GRIDFOLD_ASSIGN(std::vector<Term> terms, all_bound(arguments));
  GRIDFOLD_TRY(resolve(engine::functions(), name, terms, place));
  return exact_call(name, terms, place);
}

// A call on constants is run now, in a program of its own, so that only its value enters the plan.
Result<Term> Terms::exact_call(std::string_view name, std::span<const Term> arguments, Place place) {
  const bool folds = std::ranges::all_of(arguments, [&](const Term& term) { return constant_of(term) != nullptr; });
  engine::Program aside;
  std::vector<ExpressionId> ids;
  for (const Term& term : arguments) {
    GRIDFOLD_ASSIGN(ids.emplace_back(), folds ? aside.add_constant(*constant_of(term), type_of(term)) : term.id);
  }
  GRIDFOLD_ASSIGN(const Term result, placed((folds ? aside : program_).add_call(name, ids), place));
  if (!folds) return result;
  auto value = engine::evaluate_constant(aside, result.id, zone_);
  if (value) return constant(std::move(*value), aside[result.id].type, place);
  if (type_of(arguments[0]) == ValueType::text) return query_.pointing_at(place, value.error());
  std::ranges::transform(arguments, ids.begin(), &Term::id);  // No row may need it, as under CASE.
  return placed(program_.add_call(name, ids), place);
}

Result<engine::AggregateCall> Terms::aggregate(std::string_view name, std::vector<Term> arguments, Place place) {
  engine::AggregateCall call;
  GRIDFOLD_ASSIGN(call.aggregate, resolve(engine::aggregates(), name, arguments, place));
  for (const Term& term : arguments) call.arguments.push_back(term.id);
  return call;
}

Result<engine::WindowCall> Terms::window_call(std::string_view name, const std::vector<Result<Term>>& arguments,
                                              Place place) {
  GRIDFOLD_ASSIGN(std::vector<Term> terms, all_bound(arguments));
  engine::WindowCall call;
  if (has_name(engine::aggregates(), name)) {
    GRIDFOLD_ASSIGN(call.aggregate, resolve(engine::aggregates(), name, terms, place));
  } else {
    GRIDFOLD_ASSIGN(call.function, resolve(engine::window_functions(), name, terms, place));
  }
  for (const Term& term : terms) call.arguments.push_back(term.id);
  return call;
}

}  // namespace gridfold::sql
