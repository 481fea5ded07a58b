#include "tools/cli/data_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>
#include <thread>

#include "agent/api/client.hpp"
#include "schema/text.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/folder_owner.hpp"

namespace gridfold::cli {

namespace fs = std::filesystem;

namespace {

using namespace std::chrono_literals;

constexpr const char* kServiceFolder = "/var/lib/gridfold";
constexpr Duration kRetryPause = 20ms;
constexpr Duration kSilentWait = 1s;

fs::path environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// Adds each folder that it made to `created`. The node's own is private, since it holds keys and readings.
Result<> create_folders(const fs::path& folder, mode_t mode, std::vector<fs::path>& created) {
  if (folder.empty() || ::access(folder.c_str(), F_OK) == 0) return {};
  if (!folder.has_filename()) return create_folders(folder.parent_path(), mode, created);
  GRIDFOLD_TRY(create_folders(folder.parent_path(), ACCESSPERMS, created));
  if (::mkdir(folder.c_str(), mode) == 0) {
    created.push_back(folder);
  } else if (errno != EEXIST) {
    return fail_errno("cannot create the folder " + folder.native());
  }
  return {};
}

// False where the folder's last holder has removed it since it was opened.
bool is_still_at(const Descriptor& opened, const fs::path& folder) {
  struct stat held{};
  struct stat named{};
  return ::fstat(opened.get(), &held) == 0 && ::stat(folder.c_str(), &named) == 0 && held.st_ino == named.st_ino;
}

}  // namespace

Option data_option(std::string& typed) {
  return {"--data", "DIR", "The node's folder; by default GRIDFOLD_DATA, the service's, or your own", &typed};
}

Result<fs::path> choose_folder(const std::string& typed) {
  if (!typed.empty()) return typed;
  if (fs::path folder = environment("GRIDFOLD_DATA"); !folder.empty()) return folder;
  if (::faccessat(AT_FDCWD, kServiceFolder, X_OK, AT_EACCESS) == 0) return kServiceFolder;
  if (errno == EACCES) {
    return fail(Errc::io,
                "{} is the service's folder; use sudo, join the group gridfold, or name your own folder with --data",
                kServiceFolder);
  }
  if (const fs::path data = environment("XDG_DATA_HOME"); !data.empty()) return data / "gridfold";
  if (const fs::path home = environment("HOME"); !home.empty()) return home / ".local/share/gridfold";
  return fail(Errc::usage, "HOME is not set, so there is no default folder; name one with --data");
}

std::string start_command(const fs::path& folder) {
  return folder == kServiceFolder ? "sudo systemctl start gridfold" : "gridfold agent --data " + folder.native();
}

Result<std::optional<FolderLock>> FolderLock::try_take(const fs::path& folder, Access access) {
  std::vector<fs::path> created;
  if (access == Access::write) {
    GRIDFOLD_TRY(become_owner_of(folder, RootKeeps::reading));
    GRIDFOLD_TRY(create_folders(folder, S_IRWXU, created));
  }

  const std::string what = "cannot open the folder " + folder.native();
  Descriptor opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!opened && errno == ENOENT && access == Access::read) {
    return fail(Errc::bad_input, "there is no folder {}; name a node's folder with --data, or import a file first",
                folder.native());
  }
  if (!opened && errno == EACCES) {
    return fail(Errc::io, "{}: it belongs to another user; use sudo", what);
  }
  if (!opened) return fail_errno(what);
  if (::flock(opened.get(), LOCK_NB | (access == Access::read ? LOCK_SH : LOCK_EX)) != 0) {
    if (errno != EWOULDBLOCK) return fail_errno(what);
    return std::nullopt;
  }
  if (!is_still_at(opened, folder)) return std::nullopt;

  FolderLock lock(std::move(opened));
  // Another command may have come between creating and locking, and what it stored is not ours to remove.
  std::error_code error;
  if (!created.empty() && fs::equivalent(created.back(), folder, error) && fs::is_empty(folder, error)) {
    lock.created_ = std::move(created);
  }
  return lock;
}

FolderLock::~FolderLock() {
  if (created_.empty()) return;
  std::error_code ignored;
  fs::remove_all(created_.back(), ignored);
  for (; !created_.empty(); created_.pop_back()) ::rmdir(created_.back().c_str());
}

Result<> wait_for_folder(const fs::path& folder, Duration patience, const std::function<Result<bool>()>& attempt) {
  const Instant start = std::chrono::steady_clock::now();
  for (bool told = false;; std::this_thread::sleep_for(kRetryPause)) {
    GRIDFOLD_ASSIGN(const bool done, attempt());
    if (done) return {};
    const Duration waited = std::chrono::steady_clock::now() - start;
    if (waited >= patience) {
      return fail(Errc::io,
                  "another command has held {} for {}; wait for it, or run an agent so that commands can share",
                  folder.native(), format_duration(patience));
    }
    if (waited >= kSilentWait && !std::exchange(told, true)) {
      tell(fmt::format("waiting for another command that is using {}", folder.native()));
    }
  }
}

Result<FolderLock> take_folder(const fs::path& folder) {
  std::optional<FolderLock> lock;
  GRIDFOLD_TRY(wait_for_folder(folder, kWriterPatience, [&]() -> Result<bool> {
    GRIDFOLD_ASSIGN(lock, FolderLock::try_take(folder, Access::write));
    if (lock) return true;
    GRIDFOLD_ASSIGN(const auto agent, api::connect(folder));
    if (agent) return fail(Errc::conflict, "an agent already runs on {}; stop it first", folder.native());
    return false;
  }));
  return std::move(*lock);
}

}  // namespace gridfold::cli
