// Imports one file into the store, as a stream and all or nothing.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "agent/columns/table.hpp"
#include "agent/ingest/import_request.hpp"
#include "agent/ingest/series_limit.hpp"
#include "agent/store/collector.hpp"

namespace gridfold {

struct ImportContext {
  std::uint64_t memory_bytes = 0;  // The import stays under this, by spilling inside the store's folder.

  // The table as the fleet knows it, where it does. A table that is new on this node takes its kind, key and zone.
  std::optional<TableSchema> fleet_schema;

  // Called once the whole file is good, just before it is published. An error refuses the file.
  std::function<Result<>(const TableSchema&)> approve;

  // Where there is one, a small file that leaves its table's schema as it is goes this way, and shares a commit.
  std::function<Result<WriteCounts>(Delivery)> deliver;

  std::uint32_t most_series = kMaxSeries;
};

// Errors start with the file's name, unless they are about the options alone.
// Blocks until the rows are durable. After an error the store is as it was. Callers import into one table in turn.
[[nodiscard]] Result<ImportSummary> import_file(Store& store, const ImportRequest& request, const ByteSource& source,
                                                const ImportContext& context);

}  // namespace gridfold
