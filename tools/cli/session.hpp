// A command's way to its node: through the folder's agent where one runs, else by opening the folder in-process.
#pragma once

#include <memory>
#include <optional>

#include "agent/api/service.hpp"
#include "tools/cli/data_folder.hpp"

namespace gridfold::cli {

struct Session {
  std::optional<FolderLock> lock;  // Only in-process. It outlives the service.
  std::unique_ptr<Service> service;
};

// Connects to the folder's agent, or else only locks the folder.
[[nodiscard]] Result<Session> reach_folder(const std::filesystem::path& folder, Access access, Duration patience);

enum class Needs : std::uint8_t { cluster, store };

// `data` is what was typed for --data. Where the folder belongs to a cluster and its agent is down, only the store is
// to be had.
[[nodiscard]] Result<Session> open_session(const std::string& data, Access access,
                                           Duration patience = std::chrono::seconds(30), Needs needs = Needs::cluster);

}  // namespace gridfold::cli
