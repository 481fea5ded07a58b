#include "agent/store/vault.hpp"

#include <algorithm>
#include <cassert>
#include <utility>

#include "agent/store/damage.hpp"
#include "agent/store/migration.hpp"
#include "agent/store/retention_clock.hpp"
#include "schema/ids.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kSplitsPerSweep = 64;  // In one commit, so that the log stays short even on a full disk.
constexpr std::uint64_t kShortStepBytes = 32 * kPageBytes;

// The commit's work, which also brings `entry` up to date.
Result<> apply_swap(StoreFile& file, TableEntry& entry, Swap& change) {
  const auto count = [&entry](std::int64_t sign, std::uint64_t rows, std::uint64_t bytes) {
    entry.table.rows += static_cast<std::uint64_t>(sign) * rows;
    entry.table.bytes += static_cast<std::uint64_t>(sign) * bytes;
  };
  if (change.empties_log) {
    count(-1, entry.log.rows, entry.log.bytes);
    entry.log = {.row = change.lost ? 0 : entry.log.row};  // A damaged one may not take writes.
  }
  if (const auto& lost = change.lost) {
    GRIDFOLD_ASSIGN(change.added.emplace_back(), file.stage(stub_of(*lost), true));
    change.lost = change.added.back();
  }
  if (change.last && change.last_place == Swap::Place::log) {
    GRIDFOLD_TRY(file.append(entry.log, *change.last));
    count(1, change.last->rows, change.last->bytes);
  } else if (change.last) {
    GRIDFOLD_ASSIGN(change.added.emplace_back(), file.stage(*change.last, change.last_place == Swap::Place::sealed));
  }
  for (const SplitEntry& split : change.retired) {
    GRIDFOLD_TRY(file.retire(split.id));
    count(-1, split.rows, split.bytes);
    entry.digest -= digest_of(split.id, split.extent.first_time, split.extent.last_time);
  }
  for (const SplitEntry& split : change.added) {
    GRIDFOLD_TRY(file.publish(split.id, entry.id));
    count(1, split.rows, split.bytes);
    entry.digest += digest_of(split.id, split.extent.first_time, split.extent.last_time);
  }
  return change.also ? change.also() : Result<>();
}

Result<> erase_splits(StoreFile& file, std::span<const SplitId> splits) {
  return file.commit(StoreFile::Durability::lazy, [&]() -> Result<> {
    for (const SplitId split : splits) GRIDFOLD_TRY(file.erase(split));
    return {};
  });
}

}  // namespace

Result<> stage_for(Swap& change, StoreFile& file, const EncodedSplit& split, bool sealed) {
  return file.commit(StoreFile::Durability::lazy, [&]() -> Result<> {
    GRIDFOLD_ASSIGN(change.added.emplace_back(), file.stage(split, sealed));
    return {};
  });
}

Vault::Vault(std::filesystem::path folder, std::string node_name, Access access, Quota quota)
    : folder_(std::move(folder)), node_name_(std::move(node_name)), access_(access), room_(folder_, std::move(quota)) {}

Result<> Vault::load() {
  std::error_code error;
  if (!std::filesystem::exists(path(), error) && !error) return {};
  const bool has_log = mode_for_reading(folder_) != sqlite::Mode::frozen;
  if (access_ == Access::read && !has_log) read_mode_ = sqlite::Mode::frozen;
  if (read_mode_ != sqlite::Mode::frozen) room_.spend_reserve_if_short();

  GRIDFOLD_ASSIGN(StoreFile reader, StoreFile::open(path(), read_mode_));
  if (!reader.is_laid_out()) return {};
  if (access_ == Access::write && reader.was_outdated()) {
    GRIDFOLD_ASSIGN(StoreFile writer, StoreFile::open(path(), sqlite::Mode::create));
    GRIDFOLD_TRY(migrate(writer));
  }
  GRIDFOLD_ASSIGN(std::vector<TableEntry> entries, reader.tables());
  for (TableEntry& entry : entries) tables_[entry.table.schema.name] = entry;
  if (access_ == Access::write) {
    // Rows that a killed process never waited for could otherwise be acknowledged as stored already.
    if (has_log) std::ignore = reader.checkpoint();
    GRIDFOLD_ASSIGN(const std::vector<SplitId> leftovers, reader.loose_splits());
    if (!leftovers.empty()) std::ignore = open_for_writing().map([this](StoreFile writer) { sweep(writer); });
  }
  idle_readers_.push_back(std::move(reader));
  return {};
}

std::vector<StoredTable> Vault::tables() const {
  const std::lock_guard lock(mutex_);
  std::vector<StoredTable> all;
  all.reserve(tables_.size());
  for (const auto& [name, entry] : tables_) all.push_back(entry.table);
  return all;
}

std::optional<TableEntry> Vault::table(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  const auto found = tables_.find(name);
  return found == tables_.end() ? std::nullopt : std::optional(found->second);
}

TableVersion Vault::version_of(const TableEntry& table) const {
  return {((opening_ ^ static_cast<std::uint64_t>(table.id)) + table.deletions) | 1ULL << 63, table.revision};
}

Failure Vault::blame(const TableSchema& table, const SplitEntry& split, Error error) {
  if (error.code != Errc::corrupt) return Failure(std::move(error));
  const Damage damage = describe_damage(node_name_, table, split);
  const std::lock_guard lock(mutex_);
  if (!retired_.contains(split.id)) damaged_[{table.name, split.id}] = damage;
  return fail(Errc::corrupt, "{}; {}", damage.message, kDamageCure);
}

std::vector<Damage> Vault::damaged() const {
  const std::lock_guard lock(mutex_);
  std::vector<Damage> all;
  all.reserve(damaged_.size());
  for (const auto& [place, damage] : damaged_) all.push_back(damage);
  return all;
}

bool Vault::is_damaged(const std::string& table, SplitId split) const {
  const std::lock_guard lock(mutex_);
  return damaged_.contains({table, split});
}

void Vault::absolve(const std::string& table, SplitId split) {
  const std::lock_guard lock(mutex_);
  damaged_.erase({table, split});
}

Result<> Vault::read(const std::function<Result<>(StoreFile&)>& work) {
  const auto borrow = [this]() -> Result<StoreFile> {
    std::unique_lock lock(mutex_);
    if (idle_readers_.empty()) {
      lock.unlock();
      return StoreFile::open(path(), read_mode_);
    }
    StoreFile idle = std::move(idle_readers_.back());
    idle_readers_.pop_back();
    return idle;
  };
  GRIDFOLD_ASSIGN(StoreFile reader, borrow());
  Result<> outcome = work(reader);
  const std::lock_guard lock(mutex_);
  idle_readers_.push_back(std::move(reader));
  return outcome;
}

Result<> Vault::read_table(std::string_view name, const std::function<Result<>(StoreFile&, const TableEntry&)>& work) {
  const std::optional<TableEntry> known = table(name);
  if (!known) return {};
  return read([&](StoreFile& file) {
    return file.at_one_commit(known->id, [&](const TableEntry& entry) { return work(file, entry); });
  });
}

Vault::Generation Vault::pin() {
  const std::lock_guard lock(mutex_);
  return *pins_.insert(generation_);
}

void Vault::unpin(Generation generation) {
  std::vector<StoreFile> surplus;  // Closed after the lock is released.
  const std::lock_guard lock(mutex_);
  pins_.erase(pins_.find(generation));
  for (; pins_.empty() && idle_readers_.size() > 1; idle_readers_.pop_back()) {
    surplus.push_back(std::move(idle_readers_.back()));
  }
}

Result<StoreFile> Vault::open_for_writing() {
  assert(access_ == Access::write);
  room_.spend_reserve_if_short();
  if (std::optional<StoreFile> idle = std::exchange(idle_writer_, std::nullopt)) return std::move(*idle);
  GRIDFOLD_ASSIGN(StoreFile writer, StoreFile::open(path(), sqlite::Mode::create));
  // With a reader open, closing the writer does not copy the log into the file after every small write.
  GRIDFOLD_TRY(read([](StoreFile&) { return Result<>(); }));
  return writer;
}

void Vault::keep_open(StoreFile writer) {
  if (writer.connection().script("PRAGMA shrink_memory")) idle_writer_ = std::move(writer);
}

Result<> Vault::swap(StoreFile& file, TableEntry entry, Swap change) {
  if (entry.id == TableId{}) entry.id = TableId{static_cast<std::int64_t>(random_id() | 1)};
  const std::optional<TableEntry> before = table(entry.table.schema.name);
  for (const StoredTable& other : tables()) entry.table.written_at = std::max(entry.table.written_at, other.written_at);
  entry.table.written_at = time_of_write(entry.table.written_at, wall_clock_now());
  const std::uint64_t rows_before = entry.table.rows;
  GRIDFOLD_TRY(file.commit(StoreFile::Durability::durable, [&]() -> Result<> {
    GRIDFOLD_TRY(apply_swap(file, entry, change));
    entry.revision += 1;
    entry.deletions += change.deletes || entry.table.rows < rows_before ? 1 : 0;
    if (!before || before->table.schema != entry.table.schema) GRIDFOLD_TRY(file.save_spare(entry));
    return file.save_table(entry);
  }));
  const TableSchema& schema = entry.table.schema;
  const std::lock_guard lock(mutex_);
  tables_[schema.name] = entry;
  retire(change.retired);
  for (const SplitEntry& split : change.retired) damaged_.erase({schema.name, split.id});
  if (change.empties_log) damaged_.erase({schema.name, SplitId{}});
  if (change.lost) damaged_[{schema.name, change.lost->id}] = describe_damage(node_name_, schema, *change.lost);
  return {};
}

Result<> Vault::drop(StoreFile& file, const TableEntry& entry, const std::function<Result<>()>& also) {
  std::vector<SplitEntry> retired;
  GRIDFOLD_TRY(file.commit(StoreFile::Durability::durable, [&]() -> Result<> {
    GRIDFOLD_ASSIGN(retired, file.drop_table(entry));
    return also ? also() : Result<>();
  }));
  const std::string& name = entry.table.schema.name;
  const std::lock_guard lock(mutex_);
  tables_.erase(name);
  retire(retired);
  std::erase_if(damaged_, [&name](const auto& damage) { return damage.second.table == name; });
  return {};
}

void Vault::retire(std::span<const SplitEntry> splits) {
  for (const SplitEntry& split : splits) retired_[split.id] = generation_;
  generation_ = Generation{raw(generation_) + 1};
}

void Vault::sweep(StoreFile& file) {
  std::vector<SplitId> loose = file.loose_splits().value_or(std::vector<SplitId>());
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(retired_, [this](const auto& split) { return pins_.empty() || split.second < *pins_.begin(); });
    std::erase_if(loose, [this](SplitId split) { return retired_.contains(split); });
  }
  for (std::span<const SplitId> rest = loose; !rest.empty();) {
    const std::span<const SplitId> some = rest.first(std::min(rest.size(), kSplitsPerSweep));
    rest = rest.subspan(some.size());
    const Result<> swept = erase_splits(file, some);
    if (swept) continue;
    if (swept.error().code != Errc::corrupt) return;
    for (const SplitId& split : some)
      std::ignore = erase_splits(file, {&split, 1});  // One bad page keeps only its own.
  }
}

// Moved pages pass through the write-ahead log, so a short disk allows only short steps.
void Vault::give_back(StoreFile& file) {
  const std::uint64_t step = room_.is_short() ? kShortStepBytes : kWalBytes / 2;
  for (std::uint64_t left = file.free_bytes().value_or(0); left > 0; left -= std::min(left, step)) {
    if (!file.shrink(step)) return;
  }
}

}  // namespace gridfold
