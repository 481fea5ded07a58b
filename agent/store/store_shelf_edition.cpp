// A table pinned as whole splits, for a copy to be made of it or read back.
#include <algorithm>

#include "agent/store/store_shelf.hpp"
#include "agent/store/vault.hpp"

namespace gridfold {
namespace {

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

}  // namespace gridfold
