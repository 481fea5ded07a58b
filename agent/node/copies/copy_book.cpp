#include "agent/node/copies/copy_book.hpp"

#include <charconv>

#include "agent/store/sifted_snapshot.hpp"
#include "agent/store/store_shelf.hpp"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

// The copy may be newer than the one that the owner knows of, so its own note says which deletions it has heard of.
Result<std::shared_ptr<const Snapshot>> pin_copy(Store& store, const Scan& scan, const Deletions& deletions) {
  if (deletions.empty()) return store.pin(scan);
  const auto read_note = [&] { return StoreShelf(store).notes().map([&](auto notes) { return notes[scan.table]; }); };
  GRIDFOLD_ASSIGN(const Bytes before, read_note());
  GRIDFOLD_ASSIGN(const auto note, unpack<wire::KeeperNoteT>(before, "the note of a copy"));
  auto snapshot = pin_sifted(store, scan, copies::deletions_after(note.last_deletion, deletions));
  GRIDFOLD_ASSIGN(const Bytes after, read_note());
  if (after != before) return fail(Errc::conflict, "the copy of table {} has just changed", scan.table);
  return snapshot;
}

}  // namespace

copies::TableProgress CopyBook::progress(const std::string& table) const {
  const std::scoped_lock lock(mutex_);
  if (progress_.contains(copies::kUnlistedTables) && wants_copies(config_.table(table))) {
    return progress_.at(copies::kUnlistedTables);
  }
  if (!progress_.contains(table)) return {};
  copies::TableProgress progress = progress_.at(table);
  for (auto& [seat, splits] : std::exchange(progress.kept, {}))
    progress.kept[notary_->seats().member_in(seat)] = splits;
  return progress;
}

// A discard voids the table's note in its own commit, which is sooner than the origin can know.
Result<> CopyBook::check_whole(Store& own, const std::string& table) const {
  std::unique_lock lock(mutex_);
  const bool is_copied = progress_.contains(table) && wants_copies(config_.table(table));
  lock.unlock();
  const auto notes = is_copied ? StoreShelf(own).notes() : std::map<std::string, Bytes>();
  if (notes && notes->contains(table) && notes->at(table).empty()) {
    return fail(Errc::missing_node, "looking for a copy to restore from (table {})", table);
  }
  const copies::TableProgress now = progress(table);
  return now.restoring ? fail(Errc::missing_node, "{} (table {})", now.outstanding, table) : Result<>();
}

Result<std::shared_ptr<const Snapshot>> CopyBook::pin(NodeId origin, const Scan& scan,
                                                      const Deletions& deletions) const {
  struct Held {
    std::shared_ptr<Store> store;
    std::shared_ptr<const Snapshot> snapshot;
  };
  const auto held = std::make_shared<Held>();
  if (const std::scoped_lock lock(mutex_); notary_ && stores_.contains(notary_->seats().seat_of(origin))) {
    held->store = stores_.at(notary_->seats().seat_of(origin));
  }
  if (held->store) {
    GRIDFOLD_ASSIGN(held->snapshot, pin_copy(*held->store, scan, deletions));
    if (held->snapshot->version().is_held()) return std::shared_ptr<const Snapshot>(held, held->snapshot.get());
  }
  return fail(Errc::unknown_name, "there is no such copy of table {} here", scan.table);
}

std::shared_ptr<const copies::Notary> CopyBook::notary() const {
  const std::scoped_lock lock(mutex_);
  return notary_;
}

void CopyBook::name_origins(FleetStatus& status) const {
  const std::shared_ptr<const copies::Notary> known = notary();
  for (NodeStatus& node : status.nodes) {
    if (!known || !node.vitals) continue;
    for (KeptCopy& copy : node.vitals->kept) {
      copy.origin = known->seats().name_of(copy.seat);
      if (known->seats().member_in(copy.seat) == NodeId{}) copy.origin += " (former)";
    }
  }
}

std::vector<TableSchema> CopyBook::kept_schemas() const {
  const std::scoped_lock lock(mutex_);
  std::vector<TableSchema> schemas;
  for (const auto& [seat, store] : stores_) {
    if (notary_->seats().member_in(seat) == NodeId{}) continue;
    for (StoredTable& table : store->tables()) schemas.push_back(std::move(table.schema));
  }
  return schemas;
}

std::vector<NodeId> CopyBook::seats_on_disk() const {
  std::vector<NodeId> seats;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder_, error), end; !error && entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    std::uint32_t seat = 0;
    std::from_chars(name.data(), name.data() + name.size(), seat);
    if (name == std::to_string(seat)) seats.push_back(NodeId{seat});
  }
  return seats;
}

Result<Store*> CopyBook::open(NodeId seat) {
  const std::filesystem::path folder = folder_ / std::to_string(raw(seat));
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return fail(Errc::io, "{}: {}", folder.string(), error.message());
  GRIDFOLD_ASSIGN(std::unique_ptr<Store> store, Store::open(folder, notary()->seats().name_of(seat)));
  const std::scoped_lock lock(mutex_);
  return stores_.try_emplace(seat, std::move(store)).first->second.get();
}

bool CopyBook::remove(NodeId seat) {
  std::unique_lock lock(mutex_);
  if (stores_.at(seat).use_count() > 1) return false;
  std::shared_ptr<Store> store = std::move(stores_.extract(seat).mapped());
  lock.unlock();
  store.reset();
  std::error_code ignored;  // An empty store that stays is removed after the next start.
  std::filesystem::remove_all(folder_ / std::to_string(raw(seat)), ignored);
  return true;
}

void CopyBook::update(std::shared_ptr<const copies::Notary> notary) {
  const std::scoped_lock lock(mutex_);
  notary_ = std::move(notary);
}

void CopyBook::update(std::map<std::string, copies::TableProgress> progress) {
  const std::scoped_lock lock(mutex_);
  progress_ = std::move(progress);
}

}  // namespace gridfold
