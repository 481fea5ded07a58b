#include "agent/sql/planner.hpp"

#include <algorithm>

#include "agent/sql/select.hpp"
#include "schema/letter_case.hpp"
#include "schema/text.hpp"

namespace gridfold::sql {
namespace {

Result<const PgQuery__RangeVar*> only_table(const PgQuery__SelectStmt& statement, const QueryText& query) {
  if (statement.n_from_clause == 0) return query.unsupported(query.find({"select"}, 0), "SELECT without FROM");
  const Node& from = *statement.from_clause[0];
  const Place last_item =
      statement.n_target_list == 0 ? 0 : place_of(*statement.target_list[statement.n_target_list - 1]);
  const Place clause = query.find({"from"}, last_item);
  if (from.node_case == PG_QUERY__NODE__NODE_JOIN_EXPR)
    return query.unsupported(query.find({"join"}, clause), "a join");
  if (from.node_case == PG_QUERY__NODE__NODE_RANGE_SUBSELECT) {
    return query.unsupported(query.find({"select", "values", "with"}, clause), "a subquery");
  }
  if (from.node_case != PG_QUERY__NODE__NODE_RANGE_VAR)
    return query.unsupported(clause, "anything but a table in FROM");
  const PgQuery__RangeVar& table = *from.range_var;
  if (statement.n_from_clause > 1) return query.unsupported(query.find({","}, table.location), "a join");
  if (*table.schemaname != '\0') return query.unsupported(table.location, "a schema before a table's name");
  GRIDFOLD_TRY(only_fields(table.base, {"relname", "inh", "relpersistence", "alias"}, query, table.location));
  if (table.inh == 0) return query.unsupported(query.find({"only"}, clause));
  if (table.alias != nullptr) GRIDFOLD_TRY(only_fields(table.alias->base, {"aliasname"}, query, table.location));
  return &table;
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

}  // namespace

Result<PlannedQuery> plan_query(std::string text, std::span<const TableSchema> tables, std::string_view zone_name,
                                std::int64_t now) {
  GRIDFOLD_ASSIGN(const QueryText query, QueryText::scan(std::move(text)));
  GRIDFOLD_ASSIGN(const ParseTree tree, ParseTree::parse(query));
  const PgQuery__SelectStmt& statement = tree.select();
  GRIDFOLD_TRY(only_fields(statement.base,
                           {"target_list", "from_clause", "where_clause", "group_clause", "having_clause",
                            "sort_clause", "limit_offset", "limit_count", "limit_option"},
                           query, 0));
  GRIDFOLD_ASSIGN(const PgQuery__RangeVar* from, only_table(statement, query));
  GRIDFOLD_ASSIGN(const TableSchema* table, find_table(from->location, tables, query));
  GRIDFOLD_ASSIGN(const Zone zone, Zone::named(zone_name.empty() ? table->zone : zone_name));

  const std::string qualifier = lower_case(from->alias != nullptr ? from->alias->aliasname : table->name);
  Binder binder(query, zone, {.table = qualifier, .fields = table->fields(), .now = now});
  GRIDFOLD_ASSIGN(const BoundSelect select, bind_select(statement, *table, query, binder));
  GRIDFOLD_ASSIGN(engine::Plan plan, cut_into_steps(select, query, binder));
  plan.table = table->name;
  plan.zone = zone.name();
  return PlannedQuery{std::move(plan), tree.is_explained()};
}

}  // namespace gridfold::sql
