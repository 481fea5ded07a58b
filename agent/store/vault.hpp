// What a store's readers and its writer share: the connections, the list of tables, and which splits are pinned.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/store/store.hpp"
#include "agent/store/store_file.hpp"
#include "schema/random.hpp"

namespace gridfold {

class Vault {
 public:
  Vault(std::filesystem::path folder, std::string node_name, Access access);
  [[nodiscard]] Result<> load();

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] const std::string& node_name() const { return node_name_; }
  [[nodiscard]] std::vector<StoredTable> tables() const;
  [[nodiscard]] std::optional<TableEntry> table(std::string_view name) const;

  // Never 0. It differs at each opening, since the file may have been restored from a backup.
  [[nodiscard]] std::uint64_t lineage_of(TableId table) const;

  // Lends a connection that no other thread is using.
  [[nodiscard]] Result<> read(const std::function<Result<>(StoreFile&)>& work);

  // Between `pin` and `unpin`, no split is erased that was still in a table at `pin`.
  enum class Generation : std::uint64_t {};
  [[nodiscard]] Generation pin();
  void unpin(Generation generation);

  // Only the holder of the write lock makes the calls below it.
  [[nodiscard]] std::unique_lock<std::mutex> lock_for_writing() { return std::unique_lock(write_mutex_); }
  [[nodiscard]] Result<StoreFile> open_for_writing();
  void published(TableEntry entry, std::span<const SplitId> retired);
  void dropped(const std::string& name, std::span<const SplitId> retired);

  // Erases the loose splits that no snapshot can hold. What it fails to erase waits for the next time.
  void sweep(StoreFile& file);

 private:
  [[nodiscard]] std::filesystem::path path() const { return folder_ / "store.sqlite"; }
  void retire(std::span<const SplitId> splits);  // Under `mutex_`.

  const std::filesystem::path folder_;
  const std::string node_name_;
  const Access access_;
  const std::uint64_t opening_ = random_id();
  sqlite::Mode read_mode_ = sqlite::Mode::existing;
  std::mutex write_mutex_;

  mutable std::mutex mutex_;  // Guards the rest, and is never held while the disk is waited for.
  std::map<std::string, TableEntry, std::less<>> tables_;
  std::vector<StoreFile> idle_readers_;
  Generation generation_{};
  std::multiset<Generation> pins_;
  std::map<SplitId, Generation> retired_;  // With the last generation that may hold each.
};

}  // namespace gridfold
