// Binds a SELECT, and those within it, to a relation.
#pragma once

#include <optional>
#include <vector>

#include "agent/sql/parse_tree.hpp"
#include "agent/sql/planner.hpp"
#include "agent/sql/relation.hpp"

namespace gridfold::sql {

// What all the SELECTs of a query share.
struct QueryContext {
  const QueryText& query;
  const Setting& setting;
  Zone zone;  // Set with the first table, before any expression is bound.
  Terms terms{query, zone};
  std::uint32_t table_reads = 0;
  std::uint32_t depth = 0;  // Of the SELECT at hand.

  std::vector<const PgQuery__CommonTableExpr*> named_queries;  // Those in sight, the innermost last.
  std::vector<NamedColumn> outer_columns;                      // Of the queries round a subquery in an expression.
};

// `place` is at or before its first word.
[[nodiscard]] Result<Relation> bind_select(const PgQuery__SelectStmt& statement, Place place, QueryContext& context);

[[nodiscard]] Result<Relation> bind_from(Nodes items, Place place, QueryContext& context);

// No lists make one row without columns.
[[nodiscard]] Result<Relation> bind_values(Nodes lists, Place place, QueryContext& context);
[[nodiscard]] Result<Relation> bind_union(const PgQuery__SelectStmt& statement, Place place, QueryContext& context);

// Counts a use of `table`, or of other rows where that is null. The first settles the query's zone.
[[nodiscard]] Result<> count_read(const TableSchema* table, std::string_view zone, Place place, QueryContext& context);
[[nodiscard]] Result<Relation> rows_of(const ReferencePtr& table, Place place, Terms& terms);

// Null where the name at `place` is no reference table's.
[[nodiscard]] Result<ReferencePtr> find_reference(Place place, const Setting& setting, const QueryText& query);
[[nodiscard]] Result<const TableSchema*> find_table(Place place, const Setting& setting, const QueryText& query);

}  // namespace gridfold::sql
