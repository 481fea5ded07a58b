#include "agent/store/salvage.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "agent/store/vault.hpp"
#include "schema/text.hpp"

namespace gridfold {
namespace {

// Damage ends a reading, and what came before it is kept. Any other error ends the salvage.
template <class T>
Result<> despite_damage(const Result<T>& outcome) {
  if (outcome || outcome.error().code == Errc::corrupt) return {};
  return Failure(outcome.error());
}

// From the tables' records, else from the spare ones among the notes.
Result<std::map<TableId, TableEntry>> readable_tables(StoreFile& file) {
  std::map<TableId, TableEntry> tables;
  const auto add = [&tables](const sqlite::Row& row) -> Result<> {
    if (const Result<TableEntry> entry = decode_entry(row.bytes(0))) tables.emplace(entry->id, *entry);
    return {};
  };
  GRIDFOLD_TRY(despite_damage(file.connection().run("SELECT record FROM tables", {}, add)));
  GRIDFOLD_TRY(despite_damage(file.connection().run("SELECT value FROM notes", {}, add)));
  return tables;
}

// Each way of listing may reach what a damaged page hides from the others. A split's own row has the last word, since
// a retired one must not come back.
Result<std::vector<SplitEntry>> readable_entries(StoreFile& file, TableId table) {
  std::set<std::int64_t> ids;
  const auto add = [&ids](const sqlite::Row& row) -> Result<> {
    ids.insert(row.integer(0));
    return {};
  };
  for (const char* way : {"table_id = ?", "+table_id = ? ORDER BY id", "+table_id = ? ORDER BY id DESC"}) {
    GRIDFOLD_TRY(
        despite_damage(file.connection().run(fmt::format("SELECT id FROM splits WHERE {}", way), {raw(table)}, add)));
  }
  std::vector<SplitEntry> entries;
  for (const std::int64_t id : ids) {
    const auto found = file.split_after(table, SplitId{id - 1});
    GRIDFOLD_TRY(despite_damage(found));
    if (found && *found && raw((*found)->id) == id) entries.push_back(**found);
  }
  return entries;
}

class TableSalvage {
 public:
  TableSalvage(StoreFile& from, Vault& vault, StoreFile& to) : from_(from), vault_(vault), to_(to) {}

  Result<std::string> copy(const TableEntry& table) {
    GRIDFOLD_ASSIGN(const std::vector<SplitEntry> entries, readable_entries(from_, table.id));
    for (const SplitEntry& entry : entries) {
      const Result<EncodedSplit> whole = from_.read_whole(entry.id).and_then(in_current_format);
      GRIDFOLD_TRY(despite_damage(whole));
      GRIDFOLD_TRY(whole ? keep(*whole, entry.sealed) : keep_damaged(entry));
    }
    GRIDFOLD_ASSIGN(const TailLog log, from_.logged(table));
    for (const EncodedSplit& batch : log.batches) {
      GRIDFOLD_ASSIGN(const EncodedSplit current, in_current_format(batch));
      GRIDFOLD_TRY(keep(current, false));
    }
    if (log.lost) GRIDFOLD_TRY(keep_damaged(*log.lost));
    GRIDFOLD_TRY(vault_.swap(to_, {.table = {.schema = table.table.schema}}, std::move(change_)));
    return summary(table);
  }

 private:
  Result<> keep(const EncodedSplit& split, bool sealed) {
    listed_rows_ += split.rows;
    return stage_for(change_, to_, split, sealed);
  }

  Result<> keep_damaged(const SplitEntry& entry) {
    damaged_rows_ += entry.rows;
    return keep(stub_of(entry), true);
  }

  [[nodiscard]] std::string summary(const TableEntry& table) const {
    std::string words =
        fmt::format("{}: {} rows kept", table.table.schema.name, format_count(listed_rows_ - damaged_rows_));
    if (damaged_rows_ > 0) words += fmt::format(", {} in damaged splits", format_count(damaged_rows_));
    if (table.table.rows > listed_rows_)
      words += fmt::format(", {} lost", format_count(table.table.rows - listed_rows_));
    if (table.revision == 0) words += "; its count was unreadable, and its newest rows may be lost";
    return words;
  }

  StoreFile& from_;
  Vault& vault_;
  StoreFile& to_;
  Swap change_;
  std::uint64_t listed_rows_ = 0;
  std::uint64_t damaged_rows_ = 0;
};

}  // namespace

Result<std::vector<std::string>> salvage_store(const std::filesystem::path& from, const std::filesystem::path& to) {
  Vault vault(to, "", Access::write, {});
  GRIDFOLD_ASSIGN(StoreFile fresh, vault.open_for_writing());
  Result<StoreFile> damaged = StoreFile::open(from / kStoreFile, sqlite::Mode::existing);
  GRIDFOLD_TRY(despite_damage(damaged));
  std::vector<std::string> summaries;
  if (!damaged) return summaries;

  GRIDFOLD_ASSIGN(const auto tables, readable_tables(*damaged));
  for (const auto& [id, table] : tables) {
    GRIDFOLD_ASSIGN(summaries.emplace_back(), TableSalvage(*damaged, vault, fresh).copy(table));
  }
  std::ranges::sort(summaries);
  return summaries;
}

}  // namespace gridfold
