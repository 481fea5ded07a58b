// Backs up, restores and salvages a node's folder. Each builds its outcome aside, and moves it into place when whole.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "agent/store/store.hpp"

namespace gridfold {

inline constexpr std::string_view kDamagedStoreFile = "damaged.sqlite";

// What a backup holds, as read back.
struct BackupSummary {
  std::string node;
  std::int64_t taken_at = 0;
  std::vector<StoredTable> tables;
  std::vector<Damage> damaged;
};

// Writes the new file `backup`, readable only by its owner. Unless `agent_runs`, the caller holds the folder's lock.
[[nodiscard]] Result<BackupSummary> back_up(const std::filesystem::path& folder, bool agent_runs,
                                            const std::filesystem::path& backup);

// How much of it has been written so far. It may be asked from another thread.
[[nodiscard]] std::uint64_t bytes_backed_up(const std::filesystem::path& backup);

// Refuses a folder that has a store or a key; one that has settings keeps them. The caller holds its lock.
[[nodiscard]] Result<BackupSummary> restore(const std::filesystem::path& backup, const std::filesystem::path& folder);

// Replaces the folder's store with what can be read of it, and keeps the old one as kDamagedStoreFile. Gives a sentence
// on each table. The caller holds the folder's lock.
[[nodiscard]] Result<std::vector<std::string>> salvage(const std::filesystem::path& folder);

}  // namespace gridfold
