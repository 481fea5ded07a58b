// Literals and operators.
#include "agent/sql/binder.hpp"

#include <algorithm>
#include <charconv>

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
                        terms_.call("IS NULL", {bind(*node.null_test->arg)}, place), place);
    case PG_QUERY__NODE__NODE_COALESCE_EXPR:
      GRIDFOLD_TRY(only_fields(node.coalesce_expr->base, {"args"}, query_, place));
      return bind_pick({node.coalesce_expr->args, node.coalesce_expr->n_args}, "", place);
    case PG_QUERY__NODE__NODE_MIN_MAX_EXPR:
      GRIDFOLD_TRY(only_fields(node.min_max_expr->base, {"op", "args"}, query_, place));
      return bind_pick({node.min_max_expr->args, node.min_max_expr->n_args},
                       node.min_max_expr->op == PG_QUERY__MIN_MAX_OP__IS_GREATEST ? ">" : "<", place);
    case PG_QUERY__NODE__NODE_SUB_LINK:
      return bind_subquery(*node.sub_link);
    case PG_QUERY__NODE__NODE_ROW_EXPR:
      return query_.unsupported(place, "a row of several values");
    case PG_QUERY__NODE__NODE_A_INDIRECTION:
      return query_.unsupported(query_.find({"[", "."}, place_of(*node.a_indirection->arg)), "taking a value apart");
    default:
      return query_.unsupported(place);
  }
}

Result<Term> Binder::bind_as(const Node& node, ValueType type) {
  return bind(node).and_then([&](const Term& term) { return terms_.widen(term, type); });
}

Result<Term> Binder::bind_as_text(const Node& node) {
  return bind(node).and_then([&](const Term& term) { return terms_.cast(term, ValueType::text); });
}

Result<Term> Binder::bind_condition(const Node& node) { return bind_as(node, ValueType::boolean); }

Result<std::optional<std::uint64_t>> Binder::bind_count(const Node* node) {
  if (node == nullptr) return std::nullopt;
  GRIDFOLD_ASSIGN(const Term term, bind_as(*node, ValueType::integer));
  const Constant* count = terms_.constant_of(term);
  if (count == nullptr || count->bits < 0)
    return query_.fail_at(term.place, Errc::bad_input, "a number of rows is a constant from 0 up");
  return count->null ? std::nullopt : std::optional(static_cast<std::uint64_t>(count->bits));
}

Result<engine::SortKey> Binder::sort_key(const Term& term, const PgQuery__SortBy& item) const {
  GRIDFOLD_TRY(only_fields(item.base, {"node", "sortby_dir", "sortby_nulls"}, query_, place_of(*item.node)));
  return engine::SortKey{term.id, item.sortby_dir == PG_QUERY__SORT_BY_DIR__SORTBY_DESC,
                         item.sortby_nulls == PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_FIRST};
}

Binder::Arguments Binder::bind_all(Nodes nodes) {
  Arguments bound;
  for (const Node* node : nodes) {
    if (!bound.emplace_back(bind(*node))) break;
  }
  return bound;
}

Result<Term> Binder::bind_literal(const PgQuery__AConst& literal) {
  const Place place = literal.location;
  GRIDFOLD_TRY(only_fields(literal.base, {"isnull", "ival", "fval", "boolval", "sval"}, query_, place));
  switch (literal.val_case) {
    case PG_QUERY__A__CONST__VAL_IVAL:
      return terms_.integer(literal.ival->ival, place);
    case PG_QUERY__A__CONST__VAL_BOOLVAL:
      return terms_.constant({.bits = literal.boolval->boolval}, ValueType::boolean, place);
    case PG_QUERY__A__CONST__VAL_SVAL:
      return terms_.untyped({.text = literal.sval->sval}, place);
    case PG_QUERY__A__CONST__VAL_FVAL:
      break;
    default:
      return terms_.null(place);
  }
  const std::string_view digits = literal.fval->fval;  // Any number beyond 32 bits.
  std::int64_t whole = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), whole);
  if (error == std::errc() && end == digits.data() + digits.size()) return terms_.integer(whole, place);
  GRIDFOLD_ASSIGN(const Term text, terms_.untyped({.text = std::string(digits)}, place));
  return terms_.cast(text, digits.find_first_of("eE") == std::string_view::npos ? ValueType::decimal : ValueType::real);
}

Result<Term> Binder::negated_if(bool negated, Result<Term> condition, Place place) {
  return negated ? terms_.call("NOT", {std::move(condition)}, place) : condition;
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
      return terms_.call("if", {terms_.call("=", both, place), terms_.null(place), both.front()}, place);
    }
    case PG_QUERY__A__EXPR__KIND__AEXPR_DISTINCT:
    case PG_QUERY__A__EXPR__KIND__AEXPR_NOT_DISTINCT: {
      const Arguments both = operands();
      const Result<Term> equal = terms_.call("=", both, place);
      const Arguments nulls{terms_.call("IS NULL", {both.front()}, place),
                            terms_.call("IS NULL", {both.back()}, place)};
      const Arguments choice{terms_.call("IS NULL", {equal}, place), terms_.call("AND", nulls, place), equal};
      return negated_if(expression.kind == PG_QUERY__A__EXPR__KIND__AEXPR_DISTINCT, terms_.call("if", choice, place),
                        place);
    }
    case PG_QUERY__A__EXPR__KIND__AEXPR_LIKE:
    case PG_QUERY__A__EXPR__KIND__AEXPR_ILIKE: {
      Arguments both = operands();
      for (Result<Term>& side : both) side = sign.ends_with('*') ? terms_.call("lower", {side}, place) : side;
      return negated_if(sign.starts_with('!'), terms_.call("LIKE", both, place), place);
    }
    default:
      return query_.unsupported(query_.find({"similar", "symmetric", "any", "some", "all"}, place));
  }
}

Result<Term> Binder::bind_sign(std::string_view sign, const PgQuery__AExpr& expression) {
  constexpr std::array<std::string_view, 7> kArithmetic{"+", "-", "*", "/", "%", "^", "||"};
  constexpr std::array<std::string_view, 7> kComparisons{"=", "==", "<>", "<", "<=", ">", ">="};
  const Place place = expression.location;
  const bool additive = sign == "+" || sign == "-";
  const std::int64_t direction = sign == "-" ? -1 : 1;
  const bool compares = std::ranges::count(kComparisons, sign) > 0;
  if ((!compares && std::ranges::count(kArithmetic, sign) == 0) || (expression.lexpr == nullptr && !additive)) {
    return query_.unsupported(place);
  }
  const Node& right = *expression.rexpr;
  if (expression.lexpr == nullptr) return terms_.call("*", {bind(right), terms_.integer(direction, place)}, place);
  const Node& left = *expression.lexpr;
  if (additive && is_interval(right)) return bind_shift(bind(left), right, direction, place);
  if (sign == "+" && is_interval(left)) return bind_shift(bind(right), left, direction, place);
  if (sign == "||") return terms_.call(sign, {bind_as_text(left), bind_as_text(right)}, place);
  if (compares)
    return terms_.call(usual_name(sign), bind_compared(std::array{expression.lexpr, expression.rexpr}), place);
  GRIDFOLD_ASSIGN(const std::vector<Term> both, all_bound({bind(left), bind(right)}));
  if (additive && terms_.type_of(both[0]) == ValueType::timestamp)
    return time_arithmetic(sign, both[0], both[1], place);
  return terms_.call(usual_name(sign), {both[0], both[1]}, place);
}

// Beside an interval, spans are compared as seconds; and beside a TIME, all as times of day.
Binder::Arguments Binder::bind_compared(Nodes nodes) {
  const bool has_interval = std::ranges::any_of(nodes, [](const Node* node) { return is_interval(*node); });
  Arguments operands;
  for (const Node* node : nodes) {
    const bool is_span = is_interval(*node) || (has_interval && is_difference(*node));
    if (!operands.emplace_back(is_span ? bind_seconds(*node) : bind(*node))) return operands;
  }
  const auto is_time_of_day = [&](const Result<Term>& term) { return terms_.guise_of(*term) == Guise::time_of_day; };
  if (std::ranges::none_of(operands, is_time_of_day)) return operands;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    Term operand = *operands[i];
    const engine::Expression& made = terms_.program()[operand.id];
    const bool needs_no_text =
        nodes[i]->node_case == PG_QUERY__NODE__NODE_TYPE_CAST && is_time_of_day(operand) && made.calls("strftime");
    if (needs_no_text) operand.id = made.arguments[0];
    operands[i] = terms_.call("$clock", {operand}, operand.place);
  }
  return operands;
}

// IN and BETWEEN.
Result<Term> Binder::bind_list_test(const PgQuery__AExpr& expression, bool negated) {
  const Place place = expression.location;
  std::vector<Node*> nodes{expression.lexpr};
  std::ranges::copy(Nodes(expression.rexpr->list->items, expression.rexpr->list->n_items), std::back_inserter(nodes));
  const Arguments items = bind_compared(nodes);
  if (expression.kind == PG_QUERY__A__EXPR__KIND__AEXPR_IN)
    return negated_if(negated, terms_.call("IN", items, place), place);
  GRIDFOLD_TRY(all_bound(items));
  const Arguments sides{terms_.call(">=", {items[0], items[1]}, place), terms_.call("<=", {items[0], items[2]}, place)};
  return negated_if(negated, terms_.call("AND", sides, place), place);
}

Result<Term> Binder::bind_connective(const PgQuery__BoolExpr& expression) {
  const Place place = expression.location;
  GRIDFOLD_TRY(only_fields(expression.base, {"boolop", "args"}, query_, place));
  const std::string_view name = expression.boolop == PG_QUERY__BOOL_EXPR_TYPE__AND_EXPR ? "AND" : "OR";
  Result<Term> result = bind_condition(*expression.args[0]);
  for (std::size_t i = 1; result && i < expression.n_args; ++i) {
    result = terms_.call(name, {result, bind_condition(*expression.args[i])}, place);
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
  return terms_.call("if",
                     {negated_if(seeks_false, bind_condition(*test.arg), place), terms_.truth(affirms, place),
                      terms_.truth(!affirms, place)},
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
    GRIDFOLD_ASSIGN(conditions.emplace_back(), subject ? terms_.call("=", {*subject, bind(*when.expr)}, when.location)
                                                       : bind_condition(*when.expr));
    GRIDFOLD_ASSIGN(results.emplace_back(), bind(*when.result));
  }
  GRIDFOLD_ASSIGN(results.emplace_back(),
                  expression.defresult != nullptr ? bind(*expression.defresult) : terms_.null(place));
  GRIDFOLD_TRY(terms_.unify(results));
  Result<Term> result = results.back();
  for (std::size_t i = conditions.size(); i-- > 0;)
    result = terms_.call("if", {conditions[i], results[i], result}, place);
  return result;
}

}  // namespace gridfold::sql
