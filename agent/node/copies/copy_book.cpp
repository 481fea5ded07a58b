#include "agent/node/copies/copy_book.hpp"

#include <charconv>

#include "agent/store/store_shelf.hpp"

namespace gridfold {

Seats::Seats(const Record& record) {
  for (const auto& [id, member] : record.former) names_[id] = member.name;
  for (const auto& [id, member] : record.members) {
    NodeId seat = id;
    for (const Member* line = &member; line != nullptr && line->replaces != NodeId{} && line->replaces < seat;) {
      seat = line->replaces;
      line = record.find(seat);
    }
    seats_[id] = seat;
    members_[seat] = id;
    names_[seat] = member.name;
  }
}

std::string Seats::name_of(NodeId seat) const { return names_.contains(seat) ? names_.at(seat) : std::string(); }

copies::TableProgress CopyBook::progress(const std::string& table) const {
  const std::scoped_lock lock(mutex_);
  if (!progress_.contains(table)) return {};
  copies::TableProgress progress = progress_.at(table);
  for (auto& [seat, splits] : std::exchange(progress.kept, {})) progress.kept[seats_->member_in(seat)] = splits;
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

Result<std::shared_ptr<const Snapshot>> CopyBook::pin(NodeId origin, const Scan& scan) const {
  std::unique_lock lock(mutex_);
  const auto found = stores_.find(seats_->seat_of(origin));
  Store* const store = found != stores_.end() ? found->second.get() : nullptr;
  lock.unlock();
  if (store != nullptr) {
    Result<std::shared_ptr<const Snapshot>> snapshot = store->pin(scan);
    if (!snapshot || (*snapshot)->version().is_held()) return snapshot;
  }
  return fail(Errc::unknown_name, "there is no such copy of table {} here", scan.table);
}

std::vector<TableSchema> CopyBook::kept_schemas() const {
  const std::scoped_lock lock(mutex_);
  std::vector<TableSchema> schemas;
  for (const auto& [seat, store] : stores_) {
    if (seats_->member_in(seat) == NodeId{}) continue;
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
  GRIDFOLD_ASSIGN(std::unique_ptr<Store> store, Store::open(folder, seats_->name_of(seat)));
  const std::scoped_lock lock(mutex_);
  return stores_.try_emplace(seat, std::move(store)).first->second.get();
}

void CopyBook::update(std::shared_ptr<const Seats> seats) {
  const std::scoped_lock lock(mutex_);
  seats_ = std::move(seats);
}

void CopyBook::update(std::map<std::string, copies::TableProgress> progress) {
  const std::scoped_lock lock(mutex_);
  progress_ = std::move(progress);
}

}  // namespace gridfold
