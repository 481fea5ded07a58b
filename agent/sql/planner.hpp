// SQL text in, a checked plan out. What it does not support it refuses, pointing at the word.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "agent/engine/fold.hpp"
#include "agent/engine/plan.hpp"

namespace gridfold::sql {

struct Setting {
  std::span<const TableSchema> tables;
  std::string_view zone;  // Empty for the tables' own.
  std::int64_t now = 0;

  // Runs a subquery that stands in an expression. Its values enter the plan as constants.
  std::function<Result<>(const engine::QueryPlan& subquery, const BatchSink& rows)> ask;
  ReferenceTables references;

  [[nodiscard]] std::vector<std::string> table_names() const;  // Of both kinds.
};

struct PlannedQuery {
  engine::QueryPlan query;
  bool explain = false;  // The query began with EXPLAIN.

  std::optional<Listing> listing;  // In place of a plan, for SHOW TABLES and DESCRIBE.
};

// Errc::unknown_name for a table or column that the setting lacks.
[[nodiscard]] Result<PlannedQuery> plan_query(std::string text, const Setting& setting);

}  // namespace gridfold::sql
