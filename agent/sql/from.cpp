// FROM: tables, subqueries, the names that WITH gives, and joins.
#include <algorithm>

#include "agent/sql/binder.hpp"
#include "schema/letter_case.hpp"
#include "schema/text.hpp"

namespace gridfold::sql {
namespace {

Result<Relation> with_slots(Relation relation, std::span<const Field> fields, Place place, Terms& terms) {
  for (const Field& field : fields) {
    GRIDFOLD_ASSIGN(const Term slot, terms.slot(engine::value_type(field.type), place));
    relation.fields.push_back(slot.id);
    relation.columns.push_back({.name = field.name, .id = slot.id});
  }
  return relation;
}

class FromBinder {
 public:
  FromBinder(QueryContext& context, Place place)
      : context_(context), query_(context.query), terms_(context.terms), place_(place) {}

  Result<Relation> bind_list(Nodes items) {
    GRIDFOLD_ASSIGN(Side left, bind_side(*items.front()));
    for (const Node* item : items.subspan(1)) {
      GRIDFOLD_ASSIGN(Side right, bind_side(*item));
      const SlotRange slots = left.slots;
      std::vector<NamedColumn> columns = left.relation.columns;
      std::ranges::copy(right.relation.columns, std::back_inserter(columns));
      if (is_better_swapped(left, right)) std::swap(left, right);
      GRIDFOLD_TRY(join(left.relation, std::move(right), false));
      left.relation.columns = std::move(columns);
      left.slots = {slots.begin, terms_.slots()};
    }
    return std::move(left.relation);
  }

 private:
  struct Side {
    Relation relation;
    SlotRange slots;
  };

  // Of an inner join. The nodes look a reference table up as they read the left side.
  static bool is_better_swapped(const Side& left, const Side& right) {
    return left.relation.reference && !right.relation.reference;
  }

  Result<Relation> bind(const Node& item) {
    if (item.node_case == PG_QUERY__NODE__NODE_RANGE_VAR) return bind_name(*item.range_var);
    if (item.node_case == PG_QUERY__NODE__NODE_JOIN_EXPR) return bind_join(*item.join_expr);
    if (item.node_case != PG_QUERY__NODE__NODE_RANGE_SUBSELECT) {
      return query_.unsupported(place_, "anything but tables and subqueries in FROM");
    }
    const PgQuery__RangeSubselect& subquery = *item.range_subselect;
    GRIDFOLD_TRY(only_fields(subquery.base, {"subquery", "alias"}, query_, place_));
    GRIDFOLD_ASSIGN(Relation relation,
                    bind_select(*subquery.subquery->select_stmt, query_.find({"("}, place_), context_));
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
    GRIDFOLD_ASSIGN(Relation relation, bind_table());
    return renamed(std::move(relation), wanted, name.alias);
  }

  Result<Relation> bind_table() {
    GRIDFOLD_ASSIGN(const ReferencePtr reference, find_reference(place_, context_.setting, query_));
    if (reference) {
      GRIDFOLD_TRY(count_read(nullptr, reference->zone, place_, context_));
      return rows_of(reference, place_, terms_);
    }
    GRIDFOLD_ASSIGN(const TableSchema* table, find_table(place_, context_.setting, query_));
    GRIDFOLD_TRY(count_read(table, table->zone, place_, context_));
    return readings_of(*table);
  }

  // It sees only the names that were given before it.
  Result<Relation> bind_named_query(std::size_t index) {
    const auto in_sight = context_.named_queries;
    const PgQuery__CommonTableExpr& named = *in_sight[index];
    context_.named_queries.resize(index);
    GRIDFOLD_ASSIGN(Relation relation, bind_select(*named.ctequery->select_stmt, named.location, context_));
    context_.named_queries = in_sight;
    GRIDFOLD_TRY(rename_columns(relation, {named.aliascolnames, named.n_aliascolnames}));
    return relation;
  }

  Result<Relation> readings_of(const TableSchema& table) {
    GRIDFOLD_ASSIGN(Relation relation, with_slots({.table = &table}, table.fields(), place_, terms_));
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
    const bool outer = written.jointype != PG_QUERY__JOIN_TYPE__JOIN_INNER;
    const bool swapped = outer ? written.jointype == PG_QUERY__JOIN_TYPE__JOIN_RIGHT : is_better_swapped(first, second);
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
    first.relation.columns = with_shared(std::move(both.columns), std::move(shared), swapped && outer);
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

Result<> count_read(const TableSchema* table, std::string_view zone, Place place, QueryContext& context) {
  const QueryText& query = context.query;
  const std::string_view asked = context.setting.zone;
  if (++context.table_reads > engine::kMaxTableReads) {
    return query.fail_at(place, Errc::limit, "a query reads tables at most {} times: simplify it",
                         engine::kMaxTableReads);
  }
  if (context.table_reads == 1) {
    for (const TableSchema& later : context.setting.tables) {
      if (table == nullptr && query.find({later.name}, place) != place) zone = later.zone;
    }
    GRIDFOLD_ASSIGN(context.zone, Zone::named(asked.empty() ? zone : asked));
  }
  if (table == nullptr || !asked.empty() || context.table_reads == 1 || zone == context.zone.name()) return {};
  return query.fail_at(place, Errc::bad_input, "this table has the zone {}, and an earlier one {}: choose with --tz",
                       zone, context.zone.name());
}

Result<Relation> rows_of(const ReferencePtr& table, Place place, Terms& terms) {
  GRIDFOLD_ASSIGN(Relation relation, with_slots({.reference = table}, table->fields, place, terms));
  relation.order = {{relation.fields.back()}};
  relation.columns.pop_back();
  return relation;
}

Result<ReferencePtr> find_reference(Place place, const Setting& setting, const QueryText& query) {
  const auto found = setting.references.find(lower_case(query.name_at(place)));
  if (found == setting.references.end()) return nullptr;
  if (std::ranges::count(setting.tables, found->first, &TableSchema::name) == 0) return found->second;
  return query.fail_at(
      place, Errc::conflict,
      "{0} is both a reference table and a table of readings: gridfold drop {0} removes the first, which "
      "can be imported under another name",
      found->first);
}

Result<const TableSchema*> find_table(Place place, const Setting& setting, const QueryText& query) {
  const std::span<const TableSchema> tables = setting.tables;
  const std::string name = query.name_at(place);
  auto found = std::ranges::find(tables, name, &TableSchema::name);
  if (found == tables.end()) {
    found =
        std::ranges::find(tables, lower_case(name), [](const TableSchema& table) { return lower_case(table.name); });
  }
  if (found != tables.end()) return &*found;
  const std::vector<std::string> known = setting.table_names();
  return query.fail_at(place, Errc::unknown_name, "there is no table {}; {}", name,
                       known.empty() ? "none has been imported yet" : suggest(name, known, "tables"));
}

}  // namespace gridfold::sql
