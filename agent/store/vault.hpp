// What a store's readers and its writer share: the connections, the tables, and which splits are pinned or damaged.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/store/room.hpp"
#include "agent/store/store.hpp"
#include "agent/store/store_file.hpp"
#include "agent/store/write_turns.hpp"
#include "schema/random.hpp"

namespace gridfold {

// One change of a table.
struct Swap {
  std::vector<SplitEntry> added;  // Staged already.
  std::vector<SplitEntry> retired;
  bool empties_log = false;

  // Written by the same commit, so that a small write is only one.
  enum class Place : std::uint8_t { log, tail, sealed };
  std::optional<EncodedSplit> last;
  Place last_place = Place::tail;
  std::optional<SplitEntry> lost;  // Of the emptied log. It becomes a split that cannot be read.

  bool deletes = false;            // Readings go, even if no fewer come.
  std::function<Result<>()> also;  // More work for the commit.
};

// Stages a split, in a commit of its own, for `change` to add.
[[nodiscard]] Result<> stage_for(Swap& change, StoreFile& file, const EncodedSplit& split, bool sealed);

class Vault {
 public:
  Vault(std::filesystem::path folder, std::string node_name, Access access, Quota quota);
  [[nodiscard]] Result<> load();

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] const std::string& node_name() const { return node_name_; }
  [[nodiscard]] const Room& room() const { return room_; }
  [[nodiscard]] std::vector<StoredTable> tables() const;
  [[nodiscard]] std::optional<TableEntry> table(std::string_view name) const;

  // Its lineage differs at each opening, since the file may have been restored from a backup, and after each deletion.
  [[nodiscard]] TableVersion version_of(const TableEntry& table) const;

  // `error` came from reading `split`. If it means damage, that is remembered, and named in the answer.
  [[nodiscard]] Failure blame(const TableSchema& table, const SplitEntry& split, Error error);
  [[nodiscard]] std::vector<Damage> damaged() const;
  [[nodiscard]] bool is_damaged(const std::string& table, SplitId split) const;
  void absolve(const std::string& table, SplitId split);

  // Lends a connection that no other thread is using.
  [[nodiscard]] Result<> read(const std::function<Result<>(StoreFile&)>& work);

  // The same, with the table's record, and all of one commit. It does nothing where there is no such table.
  [[nodiscard]] Result<> read_table(std::string_view name,
                                    const std::function<Result<>(StoreFile&, const TableEntry&)>& work);

  // Between `pin` and `unpin`, no split is erased that was still in a table at `pin`.
  enum class Generation : std::uint64_t {};
  [[nodiscard]] Generation pin();
  void unpin(Generation generation);

  // Only the holder of the write lock makes the calls below it.
  [[nodiscard]] std::unique_lock<std::mutex> lock_for_writing() { return turns_.take(); }
  [[nodiscard]] WriteTurns& turns() { return turns_; }
  [[nodiscard]] Result<StoreFile> open_for_writing();
  void keep_open(StoreFile writer);  // For the next write. A new connection's first commit waits for the disk twice.

  // Each is one durable commit. A table that is new has no id yet.
  [[nodiscard]] Result<> swap(StoreFile& file, TableEntry entry, Swap change);
  [[nodiscard]] Result<> drop(StoreFile& file, const TableEntry& entry, const std::function<Result<>()>& also = {});

  // Erases the loose splits that no snapshot can hold. What it fails to erase waits for the next time.
  void sweep(StoreFile& file);

  // Returns the space of erased splits to the disk. Otherwise later writes use it.
  void give_back(StoreFile& file);

 private:
  [[nodiscard]] std::filesystem::path path() const { return folder_ / kStoreFile; }
  void retire(std::span<const SplitEntry> splits);  // Under `mutex_`.

  const std::filesystem::path folder_;
  const std::string node_name_;
  const Access access_;
  const Room room_;
  const std::uint64_t opening_ = random_id();
  sqlite::Mode read_mode_ = sqlite::Mode::existing;
  WriteTurns turns_;
  std::optional<StoreFile> idle_writer_;  // Under the write lock.

  mutable std::mutex mutex_;  // Guards the rest, and is never held while the disk is waited for.
  std::map<std::string, TableEntry, std::less<>> tables_;
  std::vector<StoreFile> idle_readers_;
  Generation generation_{};
  std::multiset<Generation> pins_;
  std::map<SplitId, Generation> retired_;                      // With the last generation that may hold each.
  std::map<std::pair<std::string, SplitId>, Damage> damaged_;  // By table; a log has the id 0.
};

}  // namespace gridfold
