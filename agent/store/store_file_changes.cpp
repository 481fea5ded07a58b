// The statements that change the store's file.
#include "agent/store/store_file.hpp"

namespace gridfold {
namespace {

std::string spare_note(TableId table) { return fmt::format("table/{}", raw(table)); }

}  // namespace

Result<> StoreFile::checkpoint() { return connection_.script("PRAGMA wal_checkpoint(PASSIVE)"); }

Result<std::uint64_t> StoreFile::free_bytes() {
  GRIDFOLD_ASSIGN(const std::int64_t pages, connection_.integer("PRAGMA freelist_count"));
  return static_cast<std::uint64_t>(pages) * kPageBytes;
}

Result<> StoreFile::shrink(std::uint64_t bytes) {
  GRIDFOLD_TRY(connection_.script(fmt::format("PRAGMA incremental_vacuum({})", bytes / kPageBytes).c_str()));
  return checkpoint();
}

Result<> StoreFile::commit(Durability durability, const std::function<Result<>()>& work) {
  const bool durable = durability == Durability::durable;
  GRIDFOLD_TRY(connection_.script(durable ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL"));
  return connection_.transaction(work);
}

Result<> StoreFile::save_table(const TableEntry& table) {
  return connection_.run(
      "INSERT INTO tables VALUES (?1, CAST(?2 AS TEXT), ?3) ON CONFLICT (id) DO UPDATE SET record = ?3",
      {raw(table.id), table.table.schema.name, encode_entry(table)});
}

Result<> StoreFile::save_spare(const TableEntry& table) {
  return set_note(spare_note(table.id), encode_entry({.id = table.id, .table = {.schema = table.table.schema}}));
}

Result<std::vector<SplitEntry>> StoreFile::drop_table(const TableEntry& table) {
  GRIDFOLD_ASSIGN(std::vector<SplitEntry> splits, splits_of(table.id));
  for (const SplitEntry& split : splits) GRIDFOLD_TRY(retire(split.id));
  GRIDFOLD_TRY(connection_.run("DELETE FROM notes WHERE key = ?", {spare_note(table.id)}));
  GRIDFOLD_TRY(connection_.run("DELETE FROM logs WHERE id = ?", {table.log.row}));
  GRIDFOLD_TRY(connection_.run("DELETE FROM tables WHERE id = ?", {raw(table.id)}));
  return splits;
}

Result<> StoreFile::append(LogEntry& log, const EncodedSplit& batch) {
  if (log.row == 0) {
    GRIDFOLD_ASSIGN(log.row, connection_.integer("INSERT INTO logs VALUES (NULL, zeroblob(?)) RETURNING id",
                                                 {std::int64_t{kLogBytes}}));
  }
  const std::uint32_t offset = log.end;
  return connection_.write_blob("logs", "content", log.row, offset, append_batch(log, batch));
}

Result<SplitEntry> StoreFile::stage(const EncodedSplit& split, bool sealed) {
  const Extent& extent = split.extent;
  GRIDFOLD_ASSIGN(const std::int64_t id,
                  connection_.integer("INSERT INTO splits VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
                                      {raw(kLoose), std::int64_t{sealed}, extent.first_time, extent.last_time,
                                       extent.first_series, extent.last_series, std::int64_t{split.rows},
                                       static_cast<std::int64_t>(split.bytes), split.name, split.manifest}));
  for (std::size_t i = 0; i < split.blobs.size(); ++i) {
    GRIDFOLD_TRY(connection_.run("INSERT INTO blobs VALUES (?, ?)", {blob_row(SplitId{id}, i), split.blobs[i]}));
  }
  return SplitEntry{SplitId{id}, split.name, split.rows, split.bytes, sealed, extent};
}

Result<> StoreFile::publish(SplitId split, TableId table) {
  return connection_.run("UPDATE splits SET table_id = ? WHERE id = ?", {raw(table), raw(split)});
}

Result<> StoreFile::retire(SplitId split) { return publish(split, kLoose); }

Result<> StoreFile::erase(SplitId split) {
  const std::int64_t first = blob_row(split, 0);
  GRIDFOLD_TRY(connection_.run("DELETE FROM blobs WHERE id >= ? AND id < ?", {first, first + kBlobsPerSplit}));
  return connection_.run("DELETE FROM splits WHERE id = ?", {raw(split)});
}

Result<> StoreFile::set_note(std::string_view key, const sqlite::Value& value) {
  return connection_.run("INSERT OR REPLACE INTO notes VALUES (?, ?)", {key, value});
}

}  // namespace gridfold
