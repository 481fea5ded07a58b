// A table's shape, and what a stage asks to read of it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "agent/columns/column.hpp"
#include "schema/result.hpp"
#include "schema/units.hpp"

namespace gridfold {

inline constexpr std::string_view kTimeColumn = "ts";
inline constexpr std::string_view kNodeColumn = "node";  // Never stored: the node that holds a split supplies it.

// A text table has the key `file`, then `line_number` (from 1) in place of `ts`, and the one value `line`.
inline constexpr std::string_view kFileColumn = "file";
inline constexpr std::string_view kLineNumberColumn = "line_number";
inline constexpr std::string_view kLineColumn = "line";

// A standing job writes `results`, and a `ledger` of them. Both are stored as readings are.
enum class TableKind : std::uint8_t { readings, text, results, ledger };

[[nodiscard]] constexpr bool is_of_standing_job(TableKind kind) { return kind > TableKind::text; }

struct TableSchema {
  std::string name;
  TableKind kind = TableKind::readings;
  std::vector<Field> key;      // Names a series, and may hold `node`. The same on every node, as are kind and zone.
  std::string zone = "UTC";    // Stamps without a zone are read in it.
  bool zone_assumed = false;   // Nobody stated the zone, and stamps without one were read as UTC.
  std::vector<Field> values;   // These may differ between nodes.
  bool zone_unstated = false;  // Nobody stated the zone, and none was needed: every stamp had its own.

  // What its files were like, so that a later one that differs is refused.
  bool stamps_mark_ends = false;
  std::map<std::string, std::string> units;  // By column, where a file stated one.

  // Every column, as SELECT * lists them: `ts`, the key, the values, and `node` where the key lacks it.
  [[nodiscard]] std::vector<Field> fields() const;
  [[nodiscard]] bool can_expire() const { return kind == TableKind::readings || kind == TableKind::results; }
  bool operator==(const TableSchema&) const = default;
};

// `known` with the value columns that only `other` has. Fails with Errc::conflict, saying how they differ, where kind,
// key, zone or a column's type disagree. A key that is BIGINT in one and VARCHAR in the other is VARCHAR: a store reads
// numeric ids as text when asked to.
[[nodiscard]] Result<TableSchema> united(const TableSchema& known, const TableSchema& other);

[[nodiscard]] Bytes encode_schema(const TableSchema& schema);
[[nodiscard]] Result<TableSchema> decode_schema(ByteView bytes);

// A bound has its column's type: std::int64_t for boolean, integer and timestamp.
using Bound = std::variant<std::int64_t, double, std::string>;

// The stage has no use for a row whose `column` is NULL or outside [low, high].
struct ColumnRange {
  std::string column;
  std::optional<Bound> low;
  std::optional<Bound> high;
};

// Ranges only let the store skip whole splits; the stage still filters the rows it gets.
struct Scan {
  std::string table;
  std::vector<Field> columns;
  std::vector<ColumnRange> ranges;
  std::vector<std::string> ranked;  // The columns by whose bounds in a split a fold can tell whether it needs it.
};

}  // namespace gridfold
