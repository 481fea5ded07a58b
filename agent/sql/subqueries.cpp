// Subqueries in expressions. Each runs first, by itself, and its values enter the plan as constants: so they reach
// every node, and let splits be skipped.
#include "agent/sql/binder.hpp"

namespace gridfold::sql {
namespace {

constexpr std::uint64_t kMaxListedValues =
    10'000;  // Of IN: they travel in the plan, and each row is compared with all.

Constant constant_at(const Column& column, std::size_t row) {
  if (column.is_null(row)) return {.null = true};
  if (column.type == Type::text) return {.text = std::string(column.text(row))};
  return column.type == Type::real ? Constant::of(column.reals[row]) : Constant{.bits = column.integers[row]};
}

}  // namespace

Result<Binder::Arguments> Binder::values_of(const Relation& relation, Place place) {
  GRIDFOLD_ASSIGN(const engine::QueryPlan plan, lower(relation, terms_));
  const ValueType type = terms_.type_of({relation.columns[0].id});
  Arguments values;
  GRIDFOLD_TRY(context_.setting.ask(plan, [&](const Batch& rows) {
    for (std::size_t row = 0; row < rows.rows(); ++row)
      values.push_back(terms_.constant(constant_at(rows.columns[0], row), type, place));
    return Result<>();
  }));
  return values;
}

Result<Term> Binder::bind_subquery(const PgQuery__SubLink& link) {
  const Place place = link.location;
  GRIDFOLD_TRY(only_fields(link.base, {"sub_link_type", "testexpr", "oper_name", "subselect"}, query_, place));
  const bool is_test = link.sub_link_type == PG_QUERY__SUB_LINK_TYPE__EXISTS_SUBLINK;
  const bool is_list = link.sub_link_type == PG_QUERY__SUB_LINK_TYPE__ANY_SUBLINK && link.n_oper_name == 0;
  if (!is_test && !is_list && link.sub_link_type != PG_QUERY__SUB_LINK_TYPE__EXPR_SUBLINK) {
    return query_.unsupported(query_.find({"any", "some", "all", "array"}, place));
  }
  const std::size_t outer = context_.outer_columns.size();
  context_.outer_columns.insert(context_.outer_columns.end(), input_.columns.begin(), input_.columns.end());
  GRIDFOLD_ASSIGN(Relation relation, bind_select(*link.subselect->select_stmt, place, context_));
  context_.outer_columns.resize(outer);
  if (is_test) relation.columns = {{.id = terms_.placeholder()}};
  if (relation.columns.size() != 1) return query_.fail_at(place, Errc::bad_input, "this subquery must have one column");
  const ExpressionId column = relation.columns[0].id;
  if (is_list) relation.group({.keys = {column}}, {});
  relation.limit(0, is_list ? kMaxListedValues + 1 : 2);
  GRIDFOLD_ASSIGN(Arguments values, values_of(relation, place));

  if (is_test) return terms_.truth(!values.empty(), place);
  if (!is_list) {
    if (values.size() > 1)
      return query_.fail_at(place, Errc::bad_input, "this subquery gives more than one row: aggregate it, or use IN");
    return values.empty() ? terms_.constant({.null = true}, terms_.type_of({column}), place) : values[0];
  }
  if (values.size() > kMaxListedValues) {
    return query_.fail_at(place, Errc::limit, "this subquery gives more than {} values: join with it instead",
                          kMaxListedValues);
  }
  GRIDFOLD_ASSIGN(const Term sought, bind(*link.testexpr));
  if (values.empty()) return terms_.truth(false, place);
  values.insert(values.begin(), sought);
  return terms_.call("IN", values, place);
}

}  // namespace gridfold::sql
