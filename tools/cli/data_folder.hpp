// Finds, creates and locks a node's folder.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "agent/store/store.hpp"
#include "schema/descriptor.hpp"
#include "tools/cli/command.hpp"

namespace gridfold::cli {

// How long a writer waits for the folder: long enough for another command's import.
inline constexpr Duration kWriterPatience = std::chrono::minutes(10);

[[nodiscard]] Option data_option(std::string& typed);

// `typed`, else GRIDFOLD_DATA, else the installed service's folder, else the user's own. It may not exist.
[[nodiscard]] Result<std::filesystem::path> choose_folder(const std::string& typed);

// What starts the agent of `folder`.
[[nodiscard]] std::string start_command(const std::filesystem::path& folder);

// A flock on the folder itself, so it ends with the process however that ends.
class FolderLock {
 public:
  // Readers share a folder. A writer has it alone, and creates it where it is missing. Root writes as the folder's
  // owner. nullopt where another process is in the way.
  [[nodiscard]] static Result<std::optional<FolderLock>> try_take(const std::filesystem::path& folder, Access access);

  FolderLock(FolderLock&&) noexcept = default;
  FolderLock& operator=(FolderLock&&) noexcept = default;

  // Removes a folder that was created for this lock, with all in it, unless `keep_folder` was called.
  ~FolderLock();
  void keep_folder() { created_.clear(); }

 private:
  explicit FolderLock(Descriptor descriptor) : descriptor_(std::move(descriptor)) {}

  Descriptor descriptor_;
  std::vector<std::filesystem::path> created_;  // The folder's missing parents, outermost first, then the folder.
};

// Repeats `attempt` until it says true, telling the user when that takes a while.
[[nodiscard]] Result<> wait_for_folder(const std::filesystem::path& folder, Duration patience,
                                       const std::function<Result<bool>()>& attempt);

// For an agent, `init` and `join`. Waits for other commands, but fails at once where an agent runs.
[[nodiscard]] Result<FolderLock> take_folder(const std::filesystem::path& folder);

}  // namespace gridfold::cli
