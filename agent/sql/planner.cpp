#include "agent/sql/planner.hpp"

#include <algorithm>
#include <set>

#include "agent/sql/select.hpp"

namespace gridfold::sql {
namespace {

Listing text_listing(std::initializer_list<const char*> names) {
  Listing listing;
  for (const char* name : names) {
    listing.fields.push_back({name, Type::text});
    listing.rows.columns.push_back({.type = Type::text});
  }
  return listing;
}

Listing list_tables(const Setting& setting) {
  const std::vector<std::string> all = setting.table_names();
  const std::set<std::string_view> names(all.begin(), all.end());
  Listing listing = text_listing({"name"});
  for (const std::string_view name : names) append(listing.rows.columns[0], name);
  return listing;
}

Listing list_columns(std::span<const Field> fields, std::span<const Field> values) {
  Listing listing = text_listing({"column_name", "column_type", "key"});
  std::vector<Column>& columns = listing.rows.columns;
  for (const Field& field : fields) {
    append(columns[0], field.name);
    append(columns[1], sql_name(field.type));
    const bool is_key = std::ranges::count(values, field) == 0;
    is_key ? append(columns[2], "PRI") : append_null(columns[2]);
  }
  return listing;
}

}  // namespace

std::vector<std::string> Setting::table_names() const {
  std::vector<std::string> names;
  for (const TableSchema& table : tables) names.push_back(table.name);
  for (const auto& [name, table] : references) names.push_back(name);
  return names;
}

Result<PlannedQuery> plan_query(std::string text, const Setting& setting) {
  GRIDFOLD_ASSIGN(const QueryText query, QueryText::scan(std::move(text)));
  if (const std::optional<Place> name = query.name_after({"show", "describe", "desc"})) {
    if (query.find({"tables"}, 0) == *name) return PlannedQuery{.listing = list_tables(setting)};
    GRIDFOLD_ASSIGN(const ReferencePtr reference, find_reference(*name, setting, query));
    if (reference) return PlannedQuery{.listing = list_columns(reference->shown_fields(), reference->fields)};
    GRIDFOLD_ASSIGN(const TableSchema* table, find_table(*name, setting, query));
    std::vector<Field> values = table->values;
    if (std::ranges::count(table->key, kNodeColumn, &Field::name) == 0) values.push_back(table->fields().back());
    return PlannedQuery{.listing = list_columns(table->fields(), values)};
  }
  GRIDFOLD_ASSIGN(const ParseTree tree, ParseTree::parse(query));
  if (tree.statement().node_case != PG_QUERY__NODE__NODE_SELECT_STMT) return query.unsupported(0);
  QueryContext context{query, setting};
  GRIDFOLD_ASSIGN(const Relation relation, bind_select(*tree.statement().select_stmt, 0, context));
  GRIDFOLD_ASSIGN(engine::QueryPlan plan, lower(relation, context.terms));
  return PlannedQuery{std::move(plan), tree.is_explained()};
}

}  // namespace gridfold::sql
