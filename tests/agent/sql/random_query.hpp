// Seeded random rows, and queries over them that mean the same in DuckDB.
#pragma once

#include "tests/agent/sql/harness.hpp"

namespace gridfold::test {

// The columns of random_rows, for gridfold and as DuckDB's read_csv takes them.
[[nodiscard]] std::vector<Field> random_fields();
inline constexpr std::string_view kDuckColumns =
    "{ts: 'TIMESTAMPTZ', meter: 'VARCHAR', kw: 'DECIMAL(5,3)', volts: 'DECIMAL(4,1)', wild: 'DOUBLE', "
    "mixed: 'DOUBLE', n: 'BIGINT', big: 'BIGINT', ok: 'BOOLEAN', state: 'VARCHAR', kwh: 'DECIMAL(9,3)', node: "
    "'VARCHAR'}";

// Long and short series round the night on which Europe's clocks go back.
[[nodiscard]] std::vector<Row> random_rows(Random& random);

struct RandomReference {
  std::string name;
  std::vector<Field> fields;
  std::string duck_columns;
  std::vector<Row> rows;
};

// With NULLs, repeated keys, and ranges that overlap or are empty.
[[nodiscard]] std::vector<RandomReference> random_references(Random& random);

// They differ only where DuckDB lacks a function.
struct RandomQuery {
  std::string ours;
  std::string theirs;
};

// Its order leaves no ties. Unless `utc`, it keeps to the buckets that DuckDB aligns in the query's zone.
[[nodiscard]] RandomQuery random_query(Random& random, bool utc);

}  // namespace gridfold::test
