// SQL text in, a checked plan out. What it does not support it refuses, pointing at the word.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "agent/engine/plan.hpp"

namespace gridfold::sql {

struct PlannedQuery {
  engine::Plan plan;
  bool explain = false;  // The query began with EXPLAIN.
};

// `zone` is empty for the table's own. Errc::unknown_name for a table or column that `tables` lacks.
[[nodiscard]] Result<PlannedQuery> plan_query(std::string text, std::span<const TableSchema> tables,
                                              std::string_view zone, std::int64_t now);

}  // namespace gridfold::sql
