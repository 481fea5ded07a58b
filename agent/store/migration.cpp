#include "agent/store/migration.hpp"

namespace gridfold {
namespace {

// Those that a keeper has staged for a copy too.
Result<> rename_splits(StoreFile& file) {
  sqlite::Connection& connection = file.connection();
  for (std::int64_t id = 0;;) {
    GRIDFOLD_ASSIGN(id, connection.integer("SELECT min(id) FROM splits WHERE id > ?", {id}));
    if (id == 0) return {};
    const Result<EncodedSplit> split = file.read_whole(SplitId{id}).and_then(in_current_format);
    if (!split && split.error().code == Errc::corrupt) continue;
    if (!split) return Failure(split.error());
    GRIDFOLD_TRY(
        connection.run("UPDATE splits SET name = ?, manifest = ? WHERE id = ?", {split->name, split->manifest, id}));
  }
}

// The batches grow, and might no longer fit the log. So they become small splits, which later writes merge.
Result<> unload_log(StoreFile& file, TableEntry table) {
  const auto add = [&](const EncodedSplit& split, bool sealed) -> Result<> {
    GRIDFOLD_ASSIGN(const SplitEntry added, file.stage(split, sealed));
    table.digest += digest_of(added.id, added.extent.first_time, added.extent.last_time);
    return file.publish(added.id, table.id);
  };
  GRIDFOLD_ASSIGN(const TailLog log, file.logged(table));
  for (const EncodedSplit& batch : log.batches) {
    GRIDFOLD_ASSIGN(const EncodedSplit renamed, in_current_format(batch));
    GRIDFOLD_TRY(add(renamed, false));
  }
  if (log.lost) GRIDFOLD_TRY(add(stub_of(*log.lost), true));
  table.log = {.row = log.lost ? 0 : table.log.row};  // A damaged one may not take writes.
  return file.save_table(table);
}

}  // namespace

Result<> migrate(StoreFile& file) {
  return file.commit(StoreFile::Durability::durable, [&file]() -> Result<> {
    GRIDFOLD_TRY(rename_splits(file));
    GRIDFOLD_ASSIGN(const std::vector<TableEntry> tables, file.tables());
    for (const TableEntry& table : tables) GRIDFOLD_TRY(unload_log(file, table));
    return file.mark_current();
  });
}

}  // namespace gridfold
