// Gives a column of a reference table the narrowest type that all its cells have.
#pragma once

#include "agent/columns/column.hpp"
#include "agent/ingest/options.hpp"

namespace gridfold {

struct ColumnReading {
  const ImportOptions& options;
  std::span<const std::int64_t> lines;  // Of the rows.
  bool between_commas = false;
  std::optional<Zone> zone;  // nullopt where it is in doubt.
  bool saw_local_time = false;
  Type type_before = Type::text;  // Of the column to the left.
};

// Refuses cells that can be read in two ways, and a stray cell among times or quantities.
[[nodiscard]] Result<Column> read_reference_column(std::string_view name, const Texts& cells, ColumnReading& reading);

}  // namespace gridfold
