// One SELECT with its names and types resolved, before it is cut into steps.
#pragma once

#include <optional>
#include <vector>

#include "agent/sql/binder.hpp"

namespace gridfold::sql {

struct OrderTerm {
  Term term;
  bool descending = false;
  bool nulls_first = false;
};

// A term's place is where its item or clause starts.
struct BoundSelect {
  std::vector<NamedTerm> items;
  std::optional<Term> where;
  bool grouped = false;
  std::vector<Term> keys;
  std::optional<Term> having;
  std::vector<OrderTerm> order;  // Followed by what breaks ties: the group keys, or the row's key, time and node.
  std::uint64_t offset = 0;
  std::uint64_t limit = engine::kNoLimit;
};

// Binds every clause but FROM.
[[nodiscard]] Result<BoundSelect> bind_select(const PgQuery__SelectStmt& statement, const TableSchema& table,
                                              const QueryText& query, Binder& binder);

// The plan's columns, steps and names.
[[nodiscard]] Result<engine::Plan> cut_into_steps(const BoundSelect& select, const QueryText& query,
                                                  const Binder& binder);

}  // namespace gridfold::sql
