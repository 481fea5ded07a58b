// Rows that come from no one table: VALUES, the one row of a SELECT without FROM, and UNION.
#include <algorithm>

#include "agent/sql/binder.hpp"
#include "schema/limits.hpp"

namespace gridfold::sql {
namespace {

void append_constant(Column& column, const Constant& value) {
  if (value.null) return append_null(column);
  if (column.type == Type::text) return append(column, value.text);
  column.type == Type::real ? append(column, value.real()) : append(column, value.bits);
}

Result<Column> column_of_values(std::vector<Term> cells, QueryContext& context) {
  GRIDFOLD_TRY(context.terms.unify(cells));
  Column column{.type = engine::column_type(context.terms.type_of(cells[0]))};
  for (const Term& cell : cells) {
    const Constant* value = context.terms.constant_of(cell);
    if (value == nullptr) return context.query.fail_at(cell.place, Errc::bad_input, "VALUES takes constants");
    append_constant(column, *value);
  }
  return column;
}

// A side's NULL takes the other side's type.
Term term_of(const NamedColumn& column, Place place, const Terms& terms) {
  const Constant* value = terms.constant_of({column.id});
  return {column.id, place, value != nullptr && value->null};
}

}  // namespace

Result<Relation> bind_values(Nodes lists, Place place, QueryContext& context) {
  GRIDFOLD_TRY(count_read(nullptr, "UTC", place, context));
  const Relation nothing;
  Binder binder(context, nothing);
  std::vector<std::vector<Term>> cells(lists.empty() ? 0 : lists[0]->list->n_items);
  for (const Node* list : lists) {
    const Nodes row(list->list->items, list->list->n_items);
    if (row.size() != cells.size() || row.size() >= kMaxColumns) {
      return context.query.fail_at(place_of(*row[0]), Errc::bad_input,
                                   "all rows of VALUES need the same number of values, under {}", kMaxColumns);
    }
    for (std::size_t i = 0; i < row.size(); ++i) {
      GRIDFOLD_ASSIGN(cells[i].emplace_back(), binder.bind(*row[i]));
    }
  }
  std::vector<std::string> names;
  Batch rows;
  for (std::vector<Term>& column : cells) {
    names.push_back(fmt::format("col{}", names.size()));
    GRIDFOLD_ASSIGN(rows.columns.emplace_back(), column_of_values(std::move(column), context));
  }
  if (lists.empty()) {
    names.emplace_back("col0");
    append_null(rows.columns.emplace_back());
  }
  GRIDFOLD_ASSIGN(Relation relation, rows_of(make_reference("", "UTC", names, std::move(rows)), place, context.terms));
  if (lists.empty()) relation.columns.clear();
  return relation;
}

Result<Relation> bind_union(const PgQuery__SelectStmt& statement, Place place, QueryContext& context) {
  Terms& terms = context.terms;
  const Place word = context.query.find({"union", "intersect", "except"}, place);
  if (statement.op != PG_QUERY__SET_OPERATION__SETOP_UNION)
    return context.query.unsupported(context.query.find({"intersect", "except"}, place));
  GRIDFOLD_ASSIGN(Relation left, bind_select(*statement.larg, place, context));
  const std::uint32_t first_slot = terms.slots();
  GRIDFOLD_ASSIGN(Relation right, bind_select(*statement.rarg, word, context));
  if (left.columns.size() != right.columns.size()) {
    return context.query.fail_at(word, Errc::bad_input, "the sides of UNION have {} and {} columns",
                                 left.columns.size(), right.columns.size());
  }
  const SlotRange slots{first_slot, terms.slots()};
  GRIDFOLD_ASSIGN(const Term row, terms.slot(ValueType::integer, word));
  const Result<Term> is_left = terms.call("IS NULL", {row}, word);
  Ids keys;
  for (std::size_t i = 0; i < left.columns.size(); ++i) {
    GRIDFOLD_ASSIGN(
        const Term either,
        terms.call("if", {is_left, term_of(left.columns[i], word, terms), term_of(right.columns[i], word, terms)},
                   word));
    left.columns[i].id = either.id;
    if (std::ranges::count(keys, either.id) == 0) keys.push_back(either.id);
  }
  left.add(JoinRows{.right = std::make_shared<Relation>(std::move(right)),
                    .right_slots = slots,
                    .right_row = row.id,
                    .outer = true,
                    .appends = true});
  left.order = followed_by({{.output = row.id, .nulls_first = true}}, left.order);
  left.identity.clear();
  if (statement.all != 0) return left;
  if (keys.size() > engine::kMaxGroupKeys)
    return context.query.fail_at(word, Errc::limit, "UNION takes at most {} columns: write UNION ALL",
                                 engine::kMaxGroupKeys);
  left.group({.keys = std::move(keys)}, {});
  return left;
}

}  // namespace gridfold::sql
