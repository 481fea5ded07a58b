#include "agent/store/writer.hpp"

#include "agent/store/eviction.hpp"
#include "agent/store/revision.hpp"

namespace gridfold {
namespace {

// The table's entry as a write of rows with `schema` would leave it, but for its totals.
Result<TableEntry> entry_after(const Vault& vault, const TableSchema& schema) {
  TableEntry entry = vault.table(schema.name).value_or(TableEntry{.table = {.schema = schema}});
  GRIDFOLD_ASSIGN(entry.table.schema, united(entry.table.schema, schema));
  entry.table.schema.zone_assumed = schema.zone_assumed;  // It may confirm the zone.
  return entry;
}

}  // namespace

Writer::Writer(Store& store) : vault_(*store.vault_), sorter_(store.folder()) {}

Result<> Writer::add(const Rows& rows) {
  rows_ += rows.size();
  return sorter_.add(rows);
}

Result<WriteCounts> Writer::commit(const TableSchema& schema, const WriteOptions& options) {
  WriteTurns& turns = vault_.turns();
  WriteTurns::Turn turn = is_brief() ? turns.take_briefly() : turns.take();
  GRIDFOLD_ASSIGN(StoreFile file, vault_.open_for_writing());
  Result<WriteCounts> counts = revise(file, turn, schema, options);
  if (turns.paused() == nullptr) {
    if (counts) std::ignore = evict_over_quota(vault_, file);  // The rows are in; the next write tries again.
    vault_.sweep(file);
    if (!counts) vault_.give_back(file);
  }
  if (counts) vault_.keep_open(std::move(file));
  return counts;
}

bool Writer::is_brief() const { return rows_ <= kMaxSplitRows; }

Result<WriteCounts> Writer::revise(StoreFile& file, std::unique_lock<std::mutex>& turn, const TableSchema& schema,
                                   const WriteOptions& options) {
  WriteTurns& turns = vault_.turns();
  const std::optional<TableEntry> stored = vault_.table(schema.name);
  GRIDFOLD_ASSIGN(TableEntry entry, entry_after(vault_, schema));
  Revision revision(vault_, file, entry, schema);
  if (stored) GRIDFOLD_TRY(revision.choose_inputs(sorter_, rows_, options));
  if (turns.paused() != nullptr && !revision.can_pass(*turns.paused())) {
    turns.wait_for_paused(turn);
    return revise(file, turn, schema, options);
  }
  GRIDFOLD_ASSIGN(const WriteCounts counts, revision.merge(sorter_, options, [&] {
    if (!is_brief()) turns.make_way(turn, revision);
  }));
  GRIDFOLD_ASSIGN(entry, entry_after(vault_, schema));
  revision.rebase(entry);
  if (options.approve) GRIDFOLD_TRY(options.approve(entry.table.schema));
  const bool changed =
      counts.repeated < rows_ || counts.dropped > 0 || !stored || stored->table.schema != entry.table.schema;
  if (changed) GRIDFOLD_TRY(revision.publish());
  return counts;
}

}  // namespace gridfold
