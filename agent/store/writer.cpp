#include "agent/store/writer.hpp"

#include "agent/store/eviction.hpp"
#include "agent/store/revision.hpp"

namespace gridfold {

Writer::Writer(Store& store) : vault_(*store.vault_), sorter_(store.folder()) {}

Result<> Writer::add(const Rows& rows) {
  rows_ += rows.size();
  return sorter_.add(rows);
}

Result<WriteCounts> Writer::commit(const TableSchema& schema, const WriteOptions& options) {
  const std::unique_lock lock = vault_.lock_for_writing();
  const std::optional<TableEntry> stored = vault_.table(schema.name);
  TableEntry entry = stored.value_or(TableEntry{.table = {.schema = schema}});
  GRIDFOLD_ASSIGN(entry.table.schema, united(entry.table.schema, schema));
  entry.table.schema.zone_assumed = schema.zone_assumed;  // A write may confirm the zone.
  GRIDFOLD_ASSIGN(StoreFile file, vault_.open_for_writing());

  const auto revise = [&]() -> Result<WriteCounts> {
    Revision revision(vault_, file, entry, schema);
    if (stored) GRIDFOLD_TRY(revision.choose_inputs(sorter_, rows_, options));
    GRIDFOLD_ASSIGN(const WriteCounts counts, revision.merge(sorter_, options));
    if (options.approve) GRIDFOLD_TRY(options.approve(entry.table.schema));
    const bool changed =
        counts.repeated < rows_ || counts.dropped > 0 || !stored || stored->table.schema != entry.table.schema;
    if (changed) GRIDFOLD_TRY(revision.publish());
    return counts;
  };
  Result<WriteCounts> counts = revise();
  if (counts) std::ignore = evict_over_quota(vault_, file);  // The rows are in; the next write tries again.
  vault_.sweep(file);
  if (!counts) vault_.give_back(file);
  return counts;
}

}  // namespace gridfold
