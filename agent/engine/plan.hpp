// A query as a chain of steps. The first reads a table's splits on every node, and its state is the partial. The
// others run where the partials meet, each on the rows of the one before.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <variant>
#include <vector>

#include "agent/columns/table.hpp"
#include "agent/engine/program.hpp"
#include "agent/engine/sort.hpp"

namespace gridfold::engine {

struct Aggregate;

inline constexpr std::uint32_t kMaxGroupKeys = 64;    // One word says which of them are NULL.
inline constexpr std::uint32_t kMaxAggregates = 200;  // A partial has up to five columns for each.
inline constexpr std::uint32_t kMaxSteps = 16;        // Each holds blocks of its own.
inline constexpr std::uint64_t kNoLimit = std::numeric_limits<std::int64_t>::max();

struct AggregateCall {
  const Aggregate* aggregate = nullptr;
  std::vector<ExpressionId> arguments;
  std::vector<ExpressionId> filters;
  bool operator==(const AggregateCall&) const = default;
};

// Gives the keys, then the aggregates, of each group, in no fixed order. Without keys there is always one group.
struct Grouping {
  std::vector<ExpressionId> keys;
  std::vector<AggregateCall> aggregates;

  [[nodiscard]] std::vector<ValueType> output_types(const Program& program) const;
};

// Sorts by `order`, which should leave no ties, and gives the first `shown` outputs of a range of the rows.
struct Selection {
  std::vector<ExpressionId> outputs;
  std::uint32_t shown = 0;
  std::vector<SortKey> order;
  std::uint64_t offset = 0;
  std::uint64_t limit = kNoLimit;
};

struct Step {
  Program program;
  std::vector<ExpressionId> filters;  // A row counts if all are true.
  std::variant<Grouping, Selection> operation;

  [[nodiscard]] std::vector<ValueType> output_types() const;
};

struct Plan {
  std::string table;
  std::vector<Field> columns;
  std::string zone;
  std::vector<Step> steps;
  std::vector<std::string> names;  // Of the last step's outputs.
};

[[nodiscard]] Bytes encode_plan(const Plan& plan);

// Checks every index, type and limit, so that running the plan is safe whoever made it.
[[nodiscard]] Result<Plan> decode_plan(ByteView bytes);

// What the first step's filters say about the columns that it reads.
[[nodiscard]] std::vector<ColumnRange> scan_ranges(const Plan& plan);

}  // namespace gridfold::engine
