#include "agent/store/store_shelf.hpp"

#include <xxhash.h>

#include <algorithm>

#include "agent/store/upkeep.hpp"
#include "agent/store/vault.hpp"
#include "agent/store/writer.hpp"

namespace gridfold {
namespace {

constexpr std::string_view kCopyNotePrefix = "copies/";
constexpr std::uint64_t kCopyMergeBytes = 4 * kMegabyte;  // One split at a time, beside whatever else the node does.

// Tables have odd ids, so a split with this one is neither in a table nor loose.
TableId staging_of(const std::string& table) {
  return TableId{static_cast<std::int64_t>(XXH3_64bits(table.data(), table.size()) << 2U | 2U)};
}

std::string copy_note_key(const std::string& table) { return std::string(kCopyNotePrefix) + table; }

Result<> set_copy_note(StoreFile& file, const std::string& table, ByteView note) {
  const std::string key = copy_note_key(table);
  if (note.empty()) return file.connection().run("DELETE FROM notes WHERE key = ?", {key});
  GRIDFOLD_ASSIGN(const std::int64_t is_void,
                  file.connection().integer("SELECT length(value) = 0 FROM notes WHERE key = ?", {key}));
  if (is_void != 0) return fail(Errc::conflict, "it has lost readings that a copy may still have");
  return file.set_note(key, note);
}

Result<EncodedSplit> open_parcel(const SplitName& name, ByteView parcel) {
  GRIDFOLD_ASSIGN(EncodedSplit split, unpack_split(parcel));
  if (split.name != name) return fail(Errc::corrupt, "another split arrived than was asked for");
  return split;
}

Result<TableSchema> schema_named(const std::string& table, ByteView encoded) {
  GRIDFOLD_ASSIGN(TableSchema schema, decode_schema(encoded));
  if (schema.name != table) return fail(Errc::corrupt, "the schema is of another table");
  return schema;
}

bool ids_fit(const Rows& rows, const std::vector<Field>& key) {
  for (std::size_t row = 0; row < rows.size(); row = rows.run_end(row)) {
    const std::vector<std::string_view> ids = ids_of(rows.series(row));
    const auto fits = [](std::string_view id, const Field& field) {
      return field.type == Type::text || is_numeric_id(id);
    };
    if (!std::ranges::equal(ids, key, fits)) return false;
  }
  return true;
}

template <class Work>
Result<> change_store(Vault& vault, Work work) {
  const std::unique_lock lock = vault.lock_for_writing();
  GRIDFOLD_ASSIGN(StoreFile file, vault.open_for_writing());
  Result<> outcome = work(file);
  vault.sweep(file);
  return outcome;
}

Result<std::vector<SplitEntry>> published_splits(StoreFile& file, const std::optional<TableEntry>& entry) {
  return entry ? file.splits_of(entry->id) : std::vector<SplitEntry>();
}

class PinnedTable {
 public:
  explicit PinnedTable(Vault& vault) : vault_(vault), generation_(vault.pin()) {}
  ~PinnedTable() { vault_.unpin(generation_); }
  PinnedTable(const PinnedTable&) = delete;
  PinnedTable& operator=(const PinnedTable&) = delete;

  // It fails rather than leave out a split, which the keeper would then erase too.
  Result<> list(StoreFile& file, const TableEntry& entry, Edition& edition) {
    schema_ = entry.table.schema;
    edition = {.schema = encode_schema(schema_), .rows = entry.table.rows, .bytes = entry.table.bytes};
    GRIDFOLD_ASSIGN(std::vector<SplitEntry> splits, file.splits_of(entry.id));
    GRIDFOLD_ASSIGN(TailLog log, file.logged(entry));
    if (log.lost) return vault_.blame(schema_, *log.lost, {Errc::corrupt});
    std::ranges::sort(splits, {}, &SplitEntry::id);
    std::uint64_t rows = 0;
    for (const SplitEntry& split : splits) {
      rows += split.rows;
      ids_[edition.splits.emplace_back(split.name)] = split.id;
    }
    for (EncodedSplit& batch : log.batches) {
      rows += batch.rows;
      logged_[edition.splits.emplace_back(batch.name)] = std::move(batch);
    }
    return rows == edition.rows ? Result<>()
                                : fail(Errc::corrupt, "the list of its splits is damaged; run gridfold check");
  }

  [[nodiscard]] Result<Bytes> read(const SplitName& name) const {
    if (logged_.contains(name)) return pack_split(logged_.at(name));
    Bytes parcel;
    GRIDFOLD_TRY(vault_.read([&](StoreFile& file) -> Result<> {
      GRIDFOLD_ASSIGN(const SplitEntry split, file.split(ids_.at(name)));
      const Result<EncodedSplit> whole = file.read_whole(split);
      if (!whole) return vault_.blame(schema_, split, whole.error());
      parcel = pack_split(*whole);
      return {};
    }));
    return parcel;
  }

 private:
  Vault& vault_;
  const Vault::Generation generation_;
  TableSchema schema_;
  std::map<SplitName, SplitId> ids_;
  std::map<SplitName, EncodedSplit> logged_;
};

}  // namespace

Result<> void_copy_note(StoreFile& file, const std::string& table) {
  return file.set_note(copy_note_key(table), ByteView());
}

std::map<std::string, std::uint64_t> StoreShelf::revisions() const {
  std::map<std::string, std::uint64_t> revisions;
  for (const StoredTable& table : vault_.tables()) {
    if (const std::optional<TableEntry> entry = vault_.table(table.schema.name)) {
      revisions[table.schema.name] = static_cast<std::uint64_t>(entry->id) + entry->revision;
    }
  }
  return revisions;
}

SplitNames StoreShelf::damaged(const std::string& table) const {
  SplitNames names;
  for (const Damage& damage : vault_.damaged()) {
    if (damage.table == table) names.insert(damage.name);
  }
  return names;
}

Result<Edition> StoreShelf::pin(const std::string& table) {
  const auto pinned = std::make_shared<PinnedTable>(vault_);
  Edition edition;
  if (const std::optional<TableEntry> entry = vault_.table(table)) {
    GRIDFOLD_TRY(vault_.read([&](StoreFile& file) {
      return file.at_one_commit(entry->id, [&](const TableEntry& now) { return pinned->list(file, now, edition); });
    }));
  }
  edition.read = [pinned](const SplitName& name) { return pinned->read(name); };
  return edition;
}

Result<std::map<std::string, Bytes>> StoreShelf::notes() {
  std::map<std::string, Bytes> notes;
  std::error_code error;
  if (!std::filesystem::exists(vault_.folder() / kStoreFile, error) && !error) return notes;
  const auto add = [&notes](const sqlite::Row& row) {
    const Bytes bytes = row.bytes(0);
    const std::string key(bytes.begin(), bytes.end());
    if (key.starts_with(kCopyNotePrefix)) notes[key.substr(kCopyNotePrefix.size())] = row.bytes(1);
    return Result<>();
  };
  GRIDFOLD_TRY(vault_.read([&](StoreFile& file) {
    return file.is_laid_out() ? file.connection().run("SELECT key, value FROM notes", {}, add) : Result<>();
  }));
  return notes;
}

Result<> StoreShelf::save_note(const std::string& table, ByteView note) {
  return change_store(vault_, [&](StoreFile& file) {
    return file.commit(StoreFile::Durability::durable, [&] { return set_copy_note(file, table, note); });
  });
}

Result<SplitNames> StoreShelf::prepare(const std::string& table, const SplitNames& splits) {
  SplitNames lacking = splits;
  staged_bytes_.erase(table);
  GRIDFOLD_TRY(change_store(vault_, [&](StoreFile& file) {
    return file.commit(StoreFile::Durability::lazy, [&]() -> Result<> {
      GRIDFOLD_ASSIGN(const std::vector<SplitEntry> published, published_splits(file, vault_.table(table)));
      for (const SplitEntry& split : published) lacking.erase(split.name);
      GRIDFOLD_ASSIGN(const std::vector<SplitEntry> staged, file.splits_of(staging_of(table)));
      for (const SplitEntry& split : staged) {
        if (lacking.erase(split.name) == 0) GRIDFOLD_TRY(file.retire(split.id));
      }
      return {};
    });
  }));
  return lacking;
}

// Nothing is ever merged into a copy, so all its splits count as sealed.
Result<> StoreShelf::stage(const std::string& table, const SplitName& name, ByteView parcel) {
  GRIDFOLD_ASSIGN(const EncodedSplit split, open_parcel(name, parcel));
  GRIDFOLD_TRY(change_store(vault_, [&](StoreFile& file) {
    return file.commit(StoreFile::Durability::lazy, [&]() -> Result<> {
      GRIDFOLD_ASSIGN(const SplitEntry staged, file.stage(split, true));
      return file.publish(staged.id, staging_of(table));
    });
  }));
  if (staged_bytes_.contains(table)) staged_bytes_[table] += split.bytes;
  return {};
}

Result<std::uint64_t> StoreShelf::bytes(const std::string& table) {
  if (!staged_bytes_.contains(table)) {
    GRIDFOLD_TRY(vault_.read([&](StoreFile& file) -> Result<> {
      GRIDFOLD_ASSIGN(const std::vector<SplitEntry> staged, file.splits_of(staging_of(table)));
      std::uint64_t& bytes = staged_bytes_[table];
      for (const SplitEntry& split : staged) bytes += split.bytes;
      return {};
    }));
  }
  return staged_bytes_[table] + store_.table(table).value_or(StoredTable()).bytes;
}

Result<> StoreShelf::publish(const std::string& table, ByteView schema, const SplitNames& splits, ByteView note) {
  staged_bytes_.erase(table);
  return change_store(vault_, [&](StoreFile& file) -> Result<> {
    const std::optional<TableEntry> stored = vault_.table(table);
    GRIDFOLD_ASSIGN(std::vector<SplitEntry> published, published_splits(file, stored));
    GRIDFOLD_ASSIGN(const std::vector<SplitEntry> staged, file.splits_of(staging_of(table)));
    SplitNames lacking = splits;
    Swap change;
    std::vector<SplitId> surplus;
    for (SplitEntry& split : published) {
      if (lacking.erase(split.name) == 0) change.retired.push_back(std::move(split));
    }
    for (const SplitEntry& split : staged) {
      if (lacking.erase(split.name) > 0) {
        change.added.push_back(split);
      } else {
        surplus.push_back(split.id);
      }
    }
    if (!lacking.empty()) return fail(Errc::corrupt, "a split of the copy has not arrived");
    change.deletes = !change.retired.empty();
    change.also = [&]() -> Result<> {
      for (const SplitId split : surplus) GRIDFOLD_TRY(file.retire(split));
      return set_copy_note(file, table, note);
    };
    if (!schema.empty()) {
      TableEntry entry = stored.value_or(TableEntry());
      GRIDFOLD_ASSIGN(entry.table.schema, schema_named(table, schema));
      return vault_.swap(file, std::move(entry), std::move(change));
    }
    GRIDFOLD_TRY(stored ? vault_.drop(file, *stored, change.also)
                        : file.commit(StoreFile::Durability::durable, change.also));
    vault_.sweep(file);
    vault_.give_back(file);
    return {};
  });
}

Result<> StoreShelf::merge(const std::string& table, ByteView schema, const SplitName& name, ByteView parcel,
                           bool prevails) {
  GRIDFOLD_ASSIGN(const TableSchema shape, schema_named(table, schema));
  GRIDFOLD_ASSIGN(Rows rows,
                  open_parcel(name, parcel).and_then([&](const auto& split) { return rows_of(split, shape); }));
  if (!ids_fit(rows, stored_key(shape))) return fail(Errc::corrupt, "a split's ids do not fit its table");
  std::ranges::fill(rows.columns[Rows::kOrigin].integers, Rows::kStored + 1);
  Writer writer(store_);
  GRIDFOLD_TRY(writer.add(std::exchange(rows, Rows())));
  GRIDFOLD_TRY(writer.commit(shape, {.merge_bytes = kCopyMergeBytes, .earlier_stays = !prevails}));
  return {};
}

Result<> StoreShelf::repair(const std::string& table, const SplitName& name, ByteView parcel) {
  GRIDFOLD_ASSIGN(const EncodedSplit split, open_parcel(name, parcel));
  return change_store(vault_, [&](StoreFile& file) -> Result<> {
    const std::optional<TableEntry> entry = vault_.table(table);
    GRIDFOLD_ASSIGN(const std::vector<SplitEntry> published, published_splits(file, entry));
    const auto damaged = std::ranges::find(published, name, &SplitEntry::name);
    if (!entry || damaged == published.end()) return {};
    const Swap::Place place = damaged->sealed ? Swap::Place::sealed : Swap::Place::tail;
    return vault_.swap(file, *entry, {.retired = {*damaged}, .last = split, .last_place = place});
  });
}

void StoreShelf::check_next() {
  const std::vector<StoredTable> tables = vault_.tables();
  if (tables.empty()) return;
  const std::string& table = tables[checked_tables_ % tables.size()].schema.name;
  const std::optional<SplitEntry> split = Upkeep(store_).check_next(table, checked_split_).value_or(std::nullopt);
  checked_split_ = split ? split->id : SplitId{};
  if (!split) ++checked_tables_;
}

}  // namespace gridfold
