// FROM: tables, subqueries, the names that WITH gives, and joins.
#include <algorithm>

#include "agent/sql/binder.hpp"
#include "schema/letter_case.hpp"
#include "schema/text.hpp"

namespace gridfold::sql {
namespace {

class FromBinder {
 public:
  FromBinder(QueryContext& context, Place place)
      : context_(context), query_(context.query), terms_(context.terms), place_(place) {}

  Result<Relation> bind_list(Nodes items) {
    GRIDFOLD_ASSIGN(Relation relation, bind(*items.front()));
    for (const Node* item : items.subspan(1)) {
      GRIDFOLD_ASSIGN(Side right, bind_side(*item));
      std::ranges::copy(right.relation.columns, std::back_inserter(relation.columns));
      GRIDFOLD_TRY(join(relation, std::move(right), false));
    }
    return relation;
  }

 private:
  struct Side {
    Relation relation;
    SlotRange slots;
  };

  Result<Relation> bind(const Node& item) {
    if (item.node_case == PG_QUERY__NODE__NODE_RANGE_VAR) return bind_name(*item.range_var);
    if (item.node_case == PG_QUERY__NODE__NODE_JOIN_EXPR) return bind_join(*item.join_expr);
    if (item.node_case != PG_QUERY__NODE__NODE_RANGE_SUBSELECT) {
      return query_.unsupported(place_, "anything but tables and subqueries in FROM");
    }
    const PgQuery__RangeSubselect& subquery = *item.range_subselect;
    GRIDFOLD_TRY(only_fields(subquery.base, {"subquery", "alias"}, query_, place_));
    GRIDFOLD_ASSIGN(Relation relation, bind_select(*subquery.subquery, query_.find({"("}, place_), context_));
    return renamed(std::move(relation), "", subquery.alias);
  }

  Result<Side> bind_side(const Node& item) {
    const std::uint32_t first_slot = terms_.slots();
    GRIDFOLD_ASSIGN(Relation relation, bind(item));
    return Side{std::move(relation), {first_slot, terms_.slots()}};
  }

  Result<Relation> bind_name(const PgQuery__RangeVar& name) {
    place_ = name.location;
    if (*name.schemaname != '\0') return query_.unsupported(place_, "a schema before a table's name");
    GRIDFOLD_TRY(only_fields(name.base, {"relname", "inh", "relpersistence", "alias"}, query_, place_));
    if (name.inh == 0) return query_.unsupported(query_.find({"only"}, 0));
    const std::string wanted = lower_case(query_.name_at(place_));
    for (std::size_t index = context_.named_queries.size(); index-- > 0;) {
      if (lower_case(query_.name_at(context_.named_queries[index]->location)) != wanted) continue;
      GRIDFOLD_ASSIGN(Relation relation, bind_named_query(index));
      return renamed(std::move(relation), wanted, name.alias);
    }
    GRIDFOLD_ASSIGN(const TableSchema* table, find_table(place_, context_.setting.tables, query_));
    GRIDFOLD_TRY(count_read(*table));
    GRIDFOLD_ASSIGN(Relation relation, rows_of(*table));
    return renamed(std::move(relation), wanted, name.alias);
  }

  // It sees only the names that were given before it.
  Result<Relation> bind_named_query(std::size_t index) {
    const auto in_sight = context_.named_queries;
    const PgQuery__CommonTableExpr& named = *in_sight[index];
    context_.named_queries.resize(index);
    GRIDFOLD_ASSIGN(Relation relation, bind_select(*named.ctequery, named.location, context_));
    context_.named_queries = in_sight;
    GRIDFOLD_TRY(rename_columns(relation, {named.aliascolnames, named.n_aliascolnames}));
    return relation;
  }

  Result<> count_read(const TableSchema& table) {
    const std::string_view asked = context_.setting.zone;
    if (++context_.table_reads > kMaxTableReads) {
      return query_.fail_at(place_, Errc::limit, "a query reads tables at most {} times: simplify it", kMaxTableReads);
    }
    if (context_.table_reads == 1) {
      GRIDFOLD_ASSIGN(context_.zone, Zone::named(asked.empty() ? table.zone : asked));
    }
    if (!asked.empty() || context_.table_reads == 1 || table.zone == context_.zone.name()) return {};
    return query_.fail_at(place_, Errc::bad_input,
                          "this table has the zone {}, and an earlier one {}: choose with --tz", table.zone,
                          context_.zone.name());
  }

  Result<Relation> rows_of(const TableSchema& table) {
    Relation relation{.table = &table};
    for (const Field& field : table.fields()) {
      GRIDFOLD_ASSIGN(const Term slot, terms_.slot(engine::value_type(field.type), place_));
      relation.fields.push_back(slot.id);
      relation.columns.push_back({.name = field.name, .id = slot.id});
    }
    const auto named = [&](std::string_view name) {
      return std::ranges::find(relation.columns, name, &NamedColumn::name)->id;
    };
    for (const Field& field : table.key) relation.identity.push_back(named(field.name));
    relation.identity.push_back(named(table.kind == TableKind::text ? kLineNumberColumn : kTimeColumn));
    Ids order = relation.identity;
    std::erase(order, named(kNodeColumn));
    order.push_back(named(kNodeColumn));
    relation.order = ascending(order);
    return relation;
  }

  Result<> rename_columns(Relation& relation, Nodes names) const {
    if (names.size() > relation.columns.size()) {
      return query_.fail_at(place_, Errc::bad_input, "{} names are given to {} columns", names.size(),
                            relation.columns.size());
    }
    for (std::size_t i = 0; i < names.size(); ++i) relation.columns[i].name = names[i]->string->sval;
    return {};
  }

  Result<Relation> renamed(Relation relation, const std::string& name, const PgQuery__Alias* alias) const {
    for (NamedColumn& column : relation.columns) column.table = alias != nullptr ? lower_case(alias->aliasname) : name;
    if (alias != nullptr) GRIDFOLD_TRY(rename_columns(relation, {alias->colnames, alias->n_colnames}));
    return relation;
  }

  Result<JoinRows*> join(Relation& left, Side right, bool outer) {
    GRIDFOLD_ASSIGN(const Term row, terms_.slot(ValueType::integer, place_));
    left.add(JoinRows{std::make_shared<Relation>(std::move(right.relation)), right.slots, row.id, outer});
    left.order.push_back({row.id});
    return &std::get<JoinRows>(left.operations.back().what);
  }

  // A right join is a left join of the sides swapped.
  Result<Relation> bind_join(const PgQuery__JoinExpr& written) {
    GRIDFOLD_ASSIGN(Side first, bind_side(*written.larg));
    GRIDFOLD_TRY(only_fields(written.base, {"jointype", "larg", "rarg", "using_clause", "quals"}, query_, place_));
    if (written.jointype == PG_QUERY__JOIN_TYPE__JOIN_FULL) return query_.unsupported(query_.find({"full"}, place_));
    GRIDFOLD_ASSIGN(Side second, bind_side(*written.rarg));
    const bool swapped = written.jointype == PG_QUERY__JOIN_TYPE__JOIN_RIGHT;
    const bool outer = written.jointype != PG_QUERY__JOIN_TYPE__JOIN_INNER;
    Relation both{.columns = first.relation.columns};
    const std::size_t width = both.columns.size();
    std::ranges::copy(second.relation.columns, std::back_inserter(both.columns));
    if (swapped) std::swap(first, second);
    GRIDFOLD_ASSIGN(JoinRows * rows, join(first.relation, std::move(second), outer));

    Ids conditions;
    if (written.quals != nullptr) {
      GRIDFOLD_ASSIGN(conditions, bind_on(*written.quals, both));
    }
    std::vector<std::pair<std::size_t, std::size_t>> shared;
    for (const Node* name : Nodes(written.using_clause, written.n_using_clause)) {
      GRIDFOLD_ASSIGN(const std::size_t a, find_shared(name->string->sval, std::span(both.columns).first(width)));
      GRIDFOLD_ASSIGN(const std::size_t b, find_shared(name->string->sval, std::span(both.columns).subspan(width)));
      const Place place = query_.find({"using"}, place_);
      GRIDFOLD_ASSIGN(
          const Term equal,
          terms_.call("=", {Term{both.columns[a].id, place}, Term{both.columns[width + b].id, place}}, place));
      conditions.push_back(equal.id);
      shared.emplace_back(a, width + b);
    }
    for (const ExpressionId condition : conditions)
      outer ? rows->add_condition(condition, terms_) : first.relation.filter(condition, terms_);

    const std::span all(both.columns);
    if (outer) GRIDFOLD_TRY(null_where_unmatched(swapped ? all.first(width) : all.subspan(width), rows->right_row));
    first.relation.columns = with_shared(std::move(both.columns), std::move(shared), swapped);
    return std::move(first.relation);
  }

  Result<Ids> bind_on(const Node& condition, const Relation& both) {
    Binder binder(context_, both);
    GRIDFOLD_ASSIGN(const Term term, binder.bind_condition(condition));
    GRIDFOLD_TRY(binder.check(term, Binder::Level::rows));
    return terms_.conjuncts(term.id);
  }

  Result<std::size_t> find_shared(const std::string& name, std::span<const NamedColumn> side) const {
    const auto is_it = [&](const NamedColumn& column) {
      return !column.needs_table && lower_case(column.name) == lower_case(name);
    };
    if (std::ranges::count_if(side, is_it) == 1)
      return static_cast<std::size_t>(std::ranges::find_if(side, is_it) - side.begin());
    return query_.fail_at(query_.find({"using"}, place_), Errc::bad_input,
                          "each side of the join must have one column {}", name);
  }

  // Each pair that USING names becomes one column, in the place of the first.
  static std::vector<NamedColumn> with_shared(std::vector<NamedColumn> columns,
                                              std::vector<std::pair<std::size_t, std::size_t>> pairs, bool swapped) {
    std::vector<NamedColumn> all;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const auto pair =
          std::ranges::find_if(pairs, [&](const auto& known) { return known.first == i || known.second == i; });
      if (pair != pairs.end() && pair->first == i)
        all.push_back({"", columns[i].name, columns[swapped ? pair->second : i].id});
      all.push_back(columns[i]);
      all.back().needs_table |= pair != pairs.end();
    }
    return all;
  }

  // A column may be an expression, such as a constant, that would not be NULL by itself.
  Result<> null_where_unmatched(std::span<NamedColumn> columns, ExpressionId right_row) {
    const Result<Term> unmatched = terms_.call("IS NULL", {Term{right_row, place_}}, place_);
    for (NamedColumn& column : columns) {
      GRIDFOLD_ASSIGN(const Term term,
                      terms_.call("if", {unmatched, terms_.null(place_), Term{column.id, place_}}, place_));
      column.id = term.id;
    }
    return {};
  }

  QueryContext& context_;
  const QueryText& query_;
  Terms& terms_;
  Place place_;  // Of the latest table, since the tree has none for subqueries and joins.
};

}  // namespace

Result<Relation> bind_from(Nodes items, Place place, QueryContext& context) {
  return FromBinder(context, place).bind_list(items);
}

Result<const TableSchema*> find_table(Place place, std::span<const TableSchema> tables, const QueryText& query) {
  const std::string name = query.name_at(place);
  auto found = std::ranges::find(tables, name, &TableSchema::name);
  if (found == tables.end()) {
    found =
        std::ranges::find(tables, lower_case(name), [](const TableSchema& table) { return lower_case(table.name); });
  }
  if (found != tables.end()) return &*found;
  std::vector<std::string> known;
  for (const TableSchema& table : tables) known.push_back(table.name);
  return query.fail_at(place, Errc::unknown_name, "there is no table {}; {}", name,
                       known.empty() ? "none has been imported yet" : suggest(name, known, "tables"));
}

}  // namespace gridfold::sql
