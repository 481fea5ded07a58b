#include "agent/store/vault.hpp"

#include <cassert>

#include "schema/ids.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kSplitsPerSweep = 64;  // In one commit, so that the log stays short even on a full disk.

Result<bool> file_exists(const std::filesystem::path& file) {
  std::error_code error;
  const bool exists = std::filesystem::exists(file, error);
  if (error) return fail(Errc::io, "{}: {}", file.string(), error.message());
  return exists;
}

}  // namespace

Vault::Vault(std::filesystem::path folder, std::string node_name, Access access)
    : folder_(std::move(folder)), node_name_(std::move(node_name)), access_(access) {}

Result<> Vault::load() {
  GRIDFOLD_ASSIGN(const bool exists, file_exists(path()));
  if (!exists) return {};

  // A log beside the file holds commits from before a crash, which only an ordinary connection sees.
  GRIDFOLD_ASSIGN(const bool has_log, file_exists(path() += "-wal"));
  GRIDFOLD_ASSIGN(const bool has_journal, file_exists(path() += "-journal"));
  if (access_ == Access::read && !has_log && !has_journal) read_mode_ = sqlite::Mode::frozen;

  GRIDFOLD_ASSIGN(StoreFile reader, StoreFile::open(path(), read_mode_));
  if (!reader.is_laid_out()) return {};
  GRIDFOLD_ASSIGN(std::vector<TableEntry> entries, reader.tables());
  for (TableEntry& entry : entries) tables_[entry.table.schema.name] = entry;
  if (access_ == Access::write) {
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

std::uint64_t Vault::lineage_of(TableId table) const {
  return (opening_ ^ static_cast<std::uint64_t>(table)) | 1ULL << 63;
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
  GRIDFOLD_ASSIGN(StoreFile writer, StoreFile::open(path(), sqlite::Mode::create));
  // With a reader open, closing the writer does not copy the log into the file after every small write.
  GRIDFOLD_TRY(read([](StoreFile&) { return Result<>(); }));
  return writer;
}

void Vault::published(TableEntry entry, std::span<const SplitId> retired) {
  const std::lock_guard lock(mutex_);
  const std::string name = entry.table.schema.name;
  tables_[name] = std::move(entry);
  retire(retired);
}

void Vault::dropped(const std::string& name, std::span<const SplitId> retired) {
  const std::lock_guard lock(mutex_);
  tables_.erase(name);
  retire(retired);
}

void Vault::retire(std::span<const SplitId> splits) {
  for (const SplitId split : splits) retired_[split] = generation_;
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
    const Result<> swept = file.commit(StoreFile::Durability::lazy, [&]() -> Result<> {
      for (const SplitId split : some) GRIDFOLD_TRY(file.erase(split));
      return {};
    });
    if (!swept) return;
  }
}

}  // namespace gridfold
