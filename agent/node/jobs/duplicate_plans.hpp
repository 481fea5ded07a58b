// The plans of the search for duplicate readings. No SQL is written, so names and ids can only be data.
#pragma once

#include <vector>

#include "agent/columns/table.hpp"
#include "agent/engine/value.hpp"

namespace gridfold::duplicates {

// Columns go by number: first those of the key, then `ts`. None of them holds NULL.
struct Condition {
  enum class Test : std::uint8_t { among, at_least, at_most, below };
  std::uint32_t column = 0;
  Test test = Test::among;
  std::vector<engine::Constant> values;  // One, except for `among`.
};

// The readings that meet every condition.
using Slice = std::vector<Condition>;

// A row for each series and node: the key, the first and the last time, and the node, sorted by those.
[[nodiscard]] Result<Bytes> plan_spans(const TableSchema& table, const Slice& slice);

// The same for each reading, whose time is both its first and its last.
[[nodiscard]] Result<Bytes> plan_readings(const TableSchema& table, const Slice& slice);

// One row: the least and the greatest value of each column, then the number of readings.
[[nodiscard]] Result<Bytes> plan_extent(const TableSchema& table, const Slice& slice);

// Whether a plan is exactly one of those above, or reads a ledger, which has no values.
[[nodiscard]] bool reads_no_values(ByteView plan, ByteView table_schema);

}  // namespace gridfold::duplicates
