// Names, literals and operators.
#include "agent/sql/binder.hpp"

#include <algorithm>
#include <charconv>

#include "schema/letter_case.hpp"
#include "schema/text.hpp"

namespace gridfold::sql {

Result<Term> Binder::bind(const Node& node) {
  const Place place = place_of(node);
  switch (node.node_case) {
    case PG_QUERY__NODE__NODE_COLUMN_REF:
      return bind_name(node);
    case PG_QUERY__NODE__NODE_A_CONST:
      return bind_literal(*node.a_const);
    case PG_QUERY__NODE__NODE_A_EXPR:
      return bind_operator(*node.a_expr);
    case PG_QUERY__NODE__NODE_BOOL_EXPR:
      return bind_connective(*node.bool_expr);
    case PG_QUERY__NODE__NODE_BOOLEAN_TEST:
      return bind_truth_test(*node.boolean_test);
    case PG_QUERY__NODE__NODE_CASE_EXPR:
      return bind_case(*node.case_expr);
    case PG_QUERY__NODE__NODE_FUNC_CALL:
      return bind_call(*node.func_call);
    case PG_QUERY__NODE__NODE_TYPE_CAST:
      return bind_cast(*node.type_cast);
    case PG_QUERY__NODE__NODE_SQLVALUE_FUNCTION:
      return bind_clock(*node.sqlvalue_function);
    case PG_QUERY__NODE__NODE_NULL_TEST:
      GRIDFOLD_TRY(only_fields(node.null_test->base, {"arg", "nulltesttype"}, query_, place));
      return negated_if(node.null_test->nulltesttype == PG_QUERY__NULL_TEST_TYPE__IS_NOT_NULL,
                        terms.call("IS NULL", {bind(*node.null_test->arg)}, place), place);
    case PG_QUERY__NODE__NODE_COALESCE_EXPR:
      GRIDFOLD_TRY(only_fields(node.coalesce_expr->base, {"args"}, query_, place));
      return bind_pick({node.coalesce_expr->args, node.coalesce_expr->n_args}, "", place);
    case PG_QUERY__NODE__NODE_MIN_MAX_EXPR:
      GRIDFOLD_TRY(only_fields(node.min_max_expr->base, {"op", "args"}, query_, place));
      return bind_pick({node.min_max_expr->args, node.min_max_expr->n_args},
                       node.min_max_expr->op == PG_QUERY__MIN_MAX_OP__IS_GREATEST ? ">" : "<", place);
    case PG_QUERY__NODE__NODE_SUB_LINK:
      return query_.unsupported(query_.find({"select", "values", "with", "table"}, place), "a subquery");
    case PG_QUERY__NODE__NODE_ROW_EXPR:
      return query_.unsupported(place, "a row of several values");
    case PG_QUERY__NODE__NODE_A_INDIRECTION:
      return query_.unsupported(query_.find({"[", "."}, place_of(*node.a_indirection->arg)), "taking a value apart");
    default:
      return query_.unsupported(place);
  }
}

Result<Term> Binder::bind_condition(const Node& node) {
  GRIDFOLD_ASSIGN(const Term term, bind(node));
  return terms.widen(term, ValueType::boolean);
}

Binder::Arguments Binder::bind_all(Nodes nodes) {
  Arguments bound;
  for (const Node* node : nodes) {
    if (!bound.emplace_back(bind(*node))) break;
  }
  return bound;
}

Result<Term> Binder::bind_field(std::size_t index, Place place) {
  const ValueType type = engine::value_type(scope_.fields[index].type);
  GRIDFOLD_ASSIGN(const Term term, terms.column(static_cast<std::uint32_t>(index), type, place));
  return mentions_.emplace_back(term);
}

Place Binder::mention_of(ExpressionId id, Place from) const {
  const auto key = [&](const Term& term) { return std::tuple(term.id != id, term.place < from, term.place); };
  return std::ranges::min(mentions_, {}, key).place;
}

Result<std::string> Binder::column_name(const Node& node) const {
  if (node.node_case != PG_QUERY__NODE__NODE_COLUMN_REF) return std::string();
  const PgQuery__ColumnRef& reference = *node.column_ref;
  const Place place = reference.location;
  GRIDFOLD_TRY(only_fields(reference.base, {"fields"}, query_, place));
  if (reference.n_fields > 2) return query_.unsupported(place, "a name of more than two parts");
  if (reference.n_fields == 2 && lower_case(query_.name_at(place)) != scope_.table) {
    return query_.fail_at(place, Errc::bad_input, "the table is called {} in this query", scope_.table);
  }
  return lower_case(query_.name_at(place, 2 * (reference.n_fields - 1)));
}

Result<Term> Binder::bind_name(const Node& node) {
  const Place place = place_of(node);
  GRIDFOLD_ASSIGN(const std::string name, column_name(node));
  if (name == "*") return query_.fail_at(place, Errc::bad_input, "* stands only by itself, or in count(*)");

  const auto is_named = [&](const auto& candidate) { return lower_case(candidate.name) == name; };
  const auto alias = std::find_if(aliases.rbegin(), aliases.rend(), is_named);
  const bool has_alias = alias != aliases.rend() && node.column_ref->n_fields == 1;
  if (const auto field = std::ranges::find_if(scope_.fields, is_named); field != scope_.fields.end()) {
    GRIDFOLD_ASSIGN(const Term column, bind_field(static_cast<std::size_t>(field - scope_.fields.begin()), place));
    const bool out_of_reach = group_keys && !in_aggregate_ && std::ranges::count(*group_keys, column.id) == 0;
    if (!has_alias || !out_of_reach) return column;
  }
  if (has_alias) return Term{alias->term.id, place};

  std::vector<std::string> known;
  for (const Field& field : scope_.fields) known.push_back(field.name);
  for (const NamedTerm& other : aliases) known.push_back(other.name);
  const bool quoted = query_.text()[static_cast<std::size_t>(place)] == '"';
  return query_.fail_at(place, Errc::unknown_name, "there is no column {}{}; {}", name,
                        quoted ? " (text goes in single quotes)" : "", suggest(name, known, "columns"));
}

Result<Term> Binder::bind_literal(const PgQuery__AConst& literal) {
  const Place place = literal.location;
  GRIDFOLD_TRY(only_fields(literal.base, {"isnull", "ival", "fval", "boolval", "sval"}, query_, place));
  switch (literal.val_case) {
    case PG_QUERY__A__CONST__VAL_IVAL:
      return terms.integer(literal.ival->ival, place);
    case PG_QUERY__A__CONST__VAL_BOOLVAL:
      return terms.constant({.bits = literal.boolval->boolval}, ValueType::boolean, place);
    case PG_QUERY__A__CONST__VAL_SVAL:
      return terms.untyped({.text = literal.sval->sval}, place);
    case PG_QUERY__A__CONST__VAL_FVAL:
      break;
    default:
      return terms.untyped({.null = true}, place);
  }
  const std::string_view digits = literal.fval->fval;  // Any number beyond 32 bits.
  std::int64_t whole = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), whole);
  if (error == std::errc() && end == digits.data() + digits.size()) return terms.integer(whole, place);
  GRIDFOLD_ASSIGN(const Term text, terms.untyped({.text = std::string(digits)}, place));
  return terms.cast(text, digits.find_first_of("eE") == std::string_view::npos ? ValueType::decimal : ValueType::real);
}

Result<Term> Binder::negated_if(bool negated, Result<Term> condition, Place place) {
  return negated ? terms.call("NOT", {std::move(condition)}, place) : condition;
}

Result<Term> Binder::bind_operator(const PgQuery__AExpr& expression) {
  const Place place = expression.location;
  GRIDFOLD_TRY(only_fields(expression.base, {"kind", "name", "lexpr", "rexpr"}, query_, place));
  const std::string_view sign = builtin_name({expression.name, expression.n_name});
  const auto operands = [&] { return bind_all(std::array{expression.lexpr, expression.rexpr}); };
  switch (expression.kind) {
    case PG_QUERY__A__EXPR__KIND__AEXPR_OP:
      return bind_sign(sign, expression);
    case PG_QUERY__A__EXPR__KIND__AEXPR_IN:
    case PG_QUERY__A__EXPR__KIND__AEXPR_BETWEEN:
    case PG_QUERY__A__EXPR__KIND__AEXPR_NOT_BETWEEN:
      return bind_list_test(expression, sign == "<>" || sign == "NOT BETWEEN");
    case PG_QUERY__A__EXPR__KIND__AEXPR_NULLIF: {
      const Arguments both = operands();
      return terms.call("if", {terms.call("=", both, place), terms.untyped({.null = true}, place), both.front()},
                        place);
    }
    case PG_QUERY__A__EXPR__KIND__AEXPR_DISTINCT:
    case PG_QUERY__A__EXPR__KIND__AEXPR_NOT_DISTINCT: {
      const Arguments both = operands();
      const Result<Term> equal = terms.call("=", both, place);
      const Arguments nulls{terms.call("IS NULL", {both.front()}, place), terms.call("IS NULL", {both.back()}, place)};
      const Arguments choice{terms.call("IS NULL", {equal}, place), terms.call("AND", nulls, place), equal};
      return negated_if(expression.kind == PG_QUERY__A__EXPR__KIND__AEXPR_DISTINCT, terms.call("if", choice, place),
                        place);
    }
    default:
      return query_.unsupported(query_.find({"like", "ilike", "similar", "symmetric", "any", "some", "all"}, place));
  }
}

Result<Term> Binder::bind_sign(std::string_view sign, const PgQuery__AExpr& expression) {
  constexpr std::array<std::string_view, 13> kSigns{"+",  "-",  "*", "/",  "%", "^", "=",
                                                    "==", "<>", "<", "<=", ">", ">="};
  const Place place = expression.location;
  const bool additive = sign == "+" || sign == "-";
  const std::int64_t direction = sign == "-" ? -1 : 1;
  if (std::ranges::count(kSigns, sign) == 0 || (expression.lexpr == nullptr && !additive)) {
    return query_.unsupported(place);
  }
  const Node& right = *expression.rexpr;
  if (expression.lexpr == nullptr) return terms.call("*", {bind(right), terms.integer(direction, place)}, place);
  const Node& left = *expression.lexpr;
  if (additive && is_interval(right)) return bind_shift(left, right, direction, place);
  if (sign == "+" && is_interval(left)) return bind_shift(right, left, direction, place);
  return terms.call(usual_name(sign), {bind(left), bind(right)}, place);
}

// IN and BETWEEN.
Result<Term> Binder::bind_list_test(const PgQuery__AExpr& expression, bool negated) {
  const Place place = expression.location;
  GRIDFOLD_ASSIGN(const Term value, bind(*expression.lexpr));
  Arguments items = bind_all({expression.rexpr->list->items, expression.rexpr->list->n_items});
  if (expression.kind == PG_QUERY__A__EXPR__KIND__AEXPR_IN) {
    items.insert(items.begin(), value);
    return negated_if(negated, terms.call("IN", items, place), place);
  }
  const Arguments sides{terms.call(">=", {value, items.front()}, place),
                        terms.call("<=", {value, items.back()}, place)};
  return negated_if(negated, terms.call("AND", sides, place), place);
}

Result<Term> Binder::bind_connective(const PgQuery__BoolExpr& expression) {
  const Place place = expression.location;
  GRIDFOLD_TRY(only_fields(expression.base, {"boolop", "args"}, query_, place));
  const std::string_view name = expression.boolop == PG_QUERY__BOOL_EXPR_TYPE__AND_EXPR ? "AND" : "OR";
  Result<Term> result = bind_condition(*expression.args[0]);
  for (std::size_t i = 1; result && i < expression.n_args; ++i) {
    result = terms.call(name, {result, bind_condition(*expression.args[i])}, place);
  }
  return negated_if(expression.boolop == PG_QUERY__BOOL_EXPR_TYPE__NOT_EXPR, result, place);
}

Result<Term> Binder::bind_truth_test(const PgQuery__BooleanTest& test) {
  const Place place = test.location;
  GRIDFOLD_TRY(only_fields(test.base, {"arg", "booltesttype"}, query_, place));
  const auto is = [&](auto... kinds) { return ((test.booltesttype == kinds) || ...); };
  if (is(PG_QUERY__BOOL_TEST_TYPE__IS_UNKNOWN, PG_QUERY__BOOL_TEST_TYPE__IS_NOT_UNKNOWN)) {
    return query_.unsupported(query_.find({"unknown"}, place));
  }
  const bool seeks_false = is(PG_QUERY__BOOL_TEST_TYPE__IS_FALSE, PG_QUERY__BOOL_TEST_TYPE__IS_NOT_FALSE);
  const bool affirms = is(PG_QUERY__BOOL_TEST_TYPE__IS_TRUE, PG_QUERY__BOOL_TEST_TYPE__IS_FALSE);
  const auto truth = [&](bool value) { return terms.constant({.bits = value}, ValueType::boolean, place); };
  return terms.call("if", {negated_if(seeks_false, bind_condition(*test.arg), place), truth(affirms), truth(!affirms)},
                    place);
}

Result<Term> Binder::bind_case(const PgQuery__CaseExpr& expression) {
  const Place place = expression.location;
  GRIDFOLD_TRY(only_fields(expression.base, {"arg", "args", "defresult"}, query_, place));
  std::optional<Term> subject;
  if (expression.arg != nullptr) {
    GRIDFOLD_ASSIGN(subject, bind(*expression.arg));
  }
  std::vector<Term> conditions;
  std::vector<Term> results;
  for (const Node* node : Nodes(expression.args, expression.n_args)) {
    const PgQuery__CaseWhen& when = *node->case_when;
    GRIDFOLD_TRY(only_fields(when.base, {"expr", "result"}, query_, when.location));
    GRIDFOLD_ASSIGN(conditions.emplace_back(), subject ? terms.call("=", {*subject, bind(*when.expr)}, when.location)
                                                       : bind_condition(*when.expr));
    GRIDFOLD_ASSIGN(results.emplace_back(), bind(*when.result));
  }
  GRIDFOLD_ASSIGN(results.emplace_back(),
                  expression.defresult != nullptr ? bind(*expression.defresult) : terms.untyped({.null = true}, place));
  GRIDFOLD_TRY(terms.unify(results));
  Result<Term> result = results.back();
  for (std::size_t i = conditions.size(); i-- > 0;)
    result = terms.call("if", {conditions[i], results[i], result}, place);
  return result;
}

}  // namespace gridfold::sql
