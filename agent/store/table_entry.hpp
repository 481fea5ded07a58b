// A table's record in the store: its schema, its totals, and what vouches for its list of splits.
#pragma once

#include <cstdint>

#include "agent/store/store.hpp"

namespace gridfold {

enum class TableId : std::int64_t {};  // A table's is odd and random, so that none is used again after a drop.

// How much of its log a table uses.
struct LogEntry {
  std::int64_t row = 0;  // In `logs`; 0 until the table needs one.
  std::uint32_t end = 0;
  std::uint32_t batches = 0;
  std::uint32_t rows = 0;
  std::uint64_t bytes = 0;  // As SplitEntry::bytes.
  std::int64_t first_time = 0;
  std::int64_t last_time = 0;
  SplitName name{};  // Of its batches together. It tells which are lost, so that a copy can supply them.
};

struct TableEntry {
  TableId id{};
  StoredTable table;            // Its totals include the log.
  std::uint64_t revision = 0;   // Commits that changed it.
  std::uint64_t deletions = 0;  // Those of them that removed readings.
  std::uint64_t digest = 0;     // The sum of `digest_of` over its splits.
  LogEntry log;
};

// Of what a query relies on to find a split.
[[nodiscard]] std::uint64_t digest_of(SplitId split, std::int64_t first_time, std::int64_t last_time);

// The bytes end in a checksum.
[[nodiscard]] Bytes encode_entry(const TableEntry& entry);
[[nodiscard]] Result<TableEntry> decode_entry(ByteView bytes);

}  // namespace gridfold
