// The rows of a FROM clause or of a query, as operations on a table, before they are cut into steps.
// All expressions are in the query's one program, so a subquery that only filters and computes leaves no trace: the
// query round it reads the table itself.
#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "agent/sql/terms.hpp"

namespace gridfold::sql {

using Order = std::vector<engine::SortKey>;  // Of expressions.

[[nodiscard]] Order ascending(std::span<const ExpressionId> ids);
[[nodiscard]] Order followed_by(Order first, const Order& then);

struct Relation;

struct LimitRows {
  Order order;
  std::uint64_t offset = 0;
  std::uint64_t limit = engine::kNoLimit;
};

// After it, only its keys and results can be read.
struct GroupRows {
  engine::Grouping grouping;
  Ids results;
};

struct WindowRows {
  engine::Windowing windowing;  // Without `passed`.
  Ids results;
  Order ties;
};

// The slots from `begin` until just before `end`.
struct SlotRange {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

struct JoinRows {
  std::shared_ptr<Relation> right;
  SlotRange right_slots;
  ExpressionId right_row = 0;
  bool outer = false;
  bool appends = false;  // It is a UNION ALL.
  Ids left_keys;
  Ids right_keys;
  Ids conditions;

  [[nodiscard]] bool is_right(ExpressionId slot, const Terms& terms) const;

  // Whether the first reads only the left side, and the second only the right.
  [[nodiscard]] bool pairs(ExpressionId of_left, ExpressionId of_right, const Terms& terms) const;

  // Takes a part of ON: as a filter of the right side, as a pair of keys, or else as a condition.
  void add_condition(ExpressionId condition, const Terms& terms);
};

// It follows a grouping. The outputs are only the keys.
struct FillRows {
  engine::GapFill fill;
};

struct Operation {
  Ids filters;  // Of its input.
  std::variant<LimitRows, GroupRows, WindowRows, JoinRows, FillRows> what;

  [[nodiscard]] bool is_join() const { return std::holds_alternative<JoinRows>(what); }
};

struct NamedColumn {
  std::string table;  // What may qualify it, in lower case.
  std::string name;
  ExpressionId id = 0;
  bool needs_table = false;  // USING has made one column of it and another.
};

struct Relation {
  const TableSchema* table = nullptr;
  ReferencePtr reference;  // In its place.
  Ids fields;              // A slot for each of the table's.
  std::vector<Operation> operations;
  Ids filters;  // After the last operation.

  std::vector<NamedColumn> columns;
  Order order;   // In which the rows are given. It leaves no ties.
  Ids identity;  // What tells readings apart: a series and a time, or group keys.

  // The parts of the condition go as far down through joins as they can.
  void filter(ExpressionId condition, const Terms& terms);

  void add(decltype(Operation::what) operation) {
    operations.push_back({std::exchange(filters, {}), std::move(operation)});
  }
  void limit(std::uint64_t offset, std::uint64_t count) { add(LimitRows{order, offset, count}); }
  void group(engine::Grouping grouping, Ids results);
};

// The plan that gives the relation's columns, in its order.
[[nodiscard]] Result<engine::QueryPlan> lower(const Relation& relation, const Terms& terms);

}  // namespace gridfold::sql
