#include "agent/store/store_shelf.hpp"

#include <xxhash.h>

#include <algorithm>

#include "agent/store/sieve.hpp"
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

// The splits that together have the name `name`.
Result<std::vector<EncodedSplit>> open_parcels(SplitName name, std::span<const ByteView> parcels) {
  std::vector<EncodedSplit> splits;
  for (const ByteView parcel : parcels) {
    GRIDFOLD_ASSIGN(EncodedSplit split, unpack_split(parcel));
    GRIDFOLD_ASSIGN(const Manifest manifest, Manifest::open(split.manifest, split.name));
    if (!manifest.vouches_for(split.blobs)) return fail(Errc::corrupt, "a split's columns are not those of its name");
    mix_into(name, split.name);
    splits.push_back(std::move(split));
  }
  if (splits.empty() || name != SplitName{}) return fail(Errc::corrupt, "another split arrived than was asked for");
  return splits;
}

Result<EncodedSplit> open_parcel(const SplitName& name, ByteView parcel) {
  return open_parcels(name, {&parcel, 1}).map([](auto splits) { return std::move(splits.front()); });
}

// A mix of names is no cryptographic hash, so several splits must also add up to the one that they stand for.
Result<> check_parts(std::span<const EncodedSplit> parts, SplitEntry whole) {
  for (const EncodedSplit& part : parts) {
    whole.rows -= part.rows;
    whole.bytes -= part.bytes;
  }
  if (parts.size() == 1 || (whole.rows == 0 && whole.bytes == 0)) return {};
  return fail(Errc::corrupt, "the splits that arrived are not those that were lost");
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
                           const MergeTerms& terms) {
  GRIDFOLD_ASSIGN(const TableSchema shape, schema_named(table, schema));
  GRIDFOLD_ASSIGN(Rows rows,
                  open_parcel(name, parcel).and_then([&](const auto& split) { return rows_of(split, shape); }));
  if (!ids_fit(rows, stored_key(shape))) return fail(Errc::corrupt, "a split's ids do not fit its table");
  if (const Sieve sieve(terms.deleted, shape, vault_.node_name()); !sieve.is_idle()) {
    rows = rows_at(rows, sieve.survivors(rows), shape.values);
  }
  if (rows.size() == 0) return {};
  std::ranges::fill(rows.columns[Rows::kOrigin].integers, Rows::kStored + 1);
  Writer writer(store_);
  GRIDFOLD_TRY(writer.add(std::exchange(rows, Rows())));
  GRIDFOLD_TRY(writer.commit(shape, {.merge_bytes = kCopyMergeBytes, .earlier_stays = !terms.prevails}));
  return {};
}

Result<> StoreShelf::repair(const std::string& table, const SplitName& name, std::span<const Bytes> parcels) {
  GRIDFOLD_ASSIGN(const auto parts, open_parcels(name, std::vector<ByteView>(parcels.begin(), parcels.end())));
  return change_store(vault_, [&](StoreFile& file) -> Result<> {
    std::optional<TableEntry> entry = vault_.table(table);
    if (!entry) return {};
    GRIDFOLD_ASSIGN(const std::vector<SplitEntry> published, file.splits_of(entry->id));
    GRIDFOLD_ASSIGN(const TailLog log, file.logged(*entry));
    const auto listed = std::ranges::find(published, name, &SplitEntry::name);
    const bool is_logged = log.lost && log.lost->name == name;
    if (!is_logged && listed == published.end()) return {};
    const SplitEntry& damaged = is_logged ? *log.lost : *listed;
    GRIDFOLD_TRY(check_parts(parts, damaged));

    Swap change{.empties_log = is_logged};
    for (const EncodedSplit& part : parts)
      GRIDFOLD_TRY(stage_for(change, file, part, damaged.sealed && parts.size() == 1));
    if (is_logged) {
      for (const EncodedSplit& batch : log.batches) GRIDFOLD_TRY(stage_for(change, file, batch, false));
      entry->log.row = 0;  // A damaged one may not take writes.
    } else {
      change.retired = {damaged};
    }
    return vault_.swap(file, *entry, std::move(change));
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
