// A backup is a store's file as it stood at one commit, with the node's small files and the time among its notes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include "agent/store/sqlite.hpp"

namespace gridfold {

struct BackupExtras {
  std::int64_t taken_at = 0;
  std::map<std::string, std::string> files;  // By name.
};

// Copies the store in the folder `from`, which another process may be writing, into the empty folder `to`.
[[nodiscard]] Result<> copy_store(const std::filesystem::path& from, sqlite::Mode mode,
                                  const std::filesystem::path& to);

// These two turn the store in `folder`, which nobody has open, into a backup that is one durable file, and back.
[[nodiscard]] Result<> pack_backup(const std::filesystem::path& folder, const BackupExtras& extras);
[[nodiscard]] Result<BackupExtras> unpack_backup(const std::filesystem::path& folder);

}  // namespace gridfold
