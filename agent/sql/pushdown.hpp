// Which of a relation's operations can run on the nodes, beyond its first grouping or sort.
#pragma once

#include <optional>

#include "agent/sql/relation.hpp"

namespace gridfold::sql {

// A join's conditions, sorted into what a lookup finds by a search and what it tests on pairs.
struct RangeJoin {
  engine::Lookup lookup;  // Without `right`, and in the query's expressions.
  Ids right_leading;      // The right keys and bounds.
};
[[nodiscard]] RangeJoin as_lookup(const JoinRows& join, const Terms& terms);

struct Pushdown {
  Pushdown(const Relation& relation, const Terms& terms);

  std::size_t lookups = 0;  // So many operations come first, and are joins to reference tables.

  // The operation after them, where it can be finished split by split: see engine/nesting.hpp.
  const Operation* nested = nullptr;
  std::optional<ExpressionId> nested_time;  // Of a grouping.

  // The last of the windows after them, where each ranges over whole `series`: see engine/whole_series.hpp.
  const Operation* last_series_window = nullptr;
  Ids series;
};

}  // namespace gridfold::sql
