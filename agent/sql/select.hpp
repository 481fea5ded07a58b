// Binds a SELECT, and those within it, to a relation.
#pragma once

#include <optional>
#include <vector>

#include "agent/sql/parse_tree.hpp"
#include "agent/sql/planner.hpp"
#include "agent/sql/relation.hpp"

namespace gridfold::sql {

inline constexpr std::uint32_t kMaxTableReads =
    16;  // Each is a job on the fleet, and WITH can double them at each use.

// What all the SELECTs of a query share.
struct QueryContext {
  const QueryText& query;
  const Setting& setting;
  Zone zone;  // Set with the first table, before any expression is bound.
  Terms terms{query, zone};
  std::uint32_t table_reads = 0;

  std::vector<const PgQuery__CommonTableExpr*> named_queries;  // Those in sight, the innermost last.
  std::vector<NamedColumn> outer_columns;                      // Of the queries round a subquery in an expression.
};

// `place` is at or before its first word.
[[nodiscard]] Result<Relation> bind_select(const Node& select, Place place, QueryContext& context);

[[nodiscard]] Result<Relation> bind_from(Nodes items, Place place, QueryContext& context);

[[nodiscard]] Result<const TableSchema*> find_table(Place place, std::span<const TableSchema> tables,
                                                    const QueryText& query);

}  // namespace gridfold::sql
