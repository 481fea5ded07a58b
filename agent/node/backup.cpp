#include "agent/node/backup.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "agent/node/config.hpp"
#include "agent/node/files.hpp"
#include "agent/node/member_files.hpp"
#include "agent/node/reference_desk.hpp"
#include "agent/store/backup_file.hpp"
#include "agent/store/retention_clock.hpp"
#include "agent/store/salvage.hpp"
#include "agent/store/store_file.hpp"
#include "agent/store/upkeep.hpp"

namespace gridfold {
namespace {

namespace fs = std::filesystem;

// The state comes last, since it makes a folder a member.
constexpr std::array kBackedUpFiles{kConfigFile, kReferenceFile, kKeyFile, kStateFile};

bool is_there(const fs::path& file) {
  std::error_code error;
  return fs::symlink_status(file, error).type() != fs::file_type::not_found;
}

fs::path wal_of(fs::path store) { return store += "-wal"; }

fs::path workshop_of(fs::path target) { return target += ".gridfold-partial"; }

// A private folder beside `target`, removed with all in it. One that a crash left is cleared first.
class Workshop {
 public:
  explicit Workshop(const fs::path& target) : path_(workshop_of(target)) { clear(); }
  ~Workshop() { clear(); }
  Workshop(const Workshop&) = delete;
  Workshop& operator=(const Workshop&) = delete;

  [[nodiscard]] Result<fs::path> create() const {
    if (::mkdir(path_.c_str(), S_IRWXU) != 0)
      return fail_errno("cannot write beside " + (path_.parent_path() / path_.stem()).string());
    return path_;
  }

 private:
  void clear() const {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  const fs::path path_;
};

Result<BackupSummary> read_back(const fs::path& folder, const std::string& node, std::int64_t taken_at) {
  GRIDFOLD_ASSIGN(const std::unique_ptr<Store> store, Store::open(folder, node, Access::read));
  GRIDFOLD_TRY(Upkeep(*store).check_everything());
  return BackupSummary{node, taken_at, store->tables(), store->damaged()};
}

Result<> move_private(const fs::path& from, const fs::path& to) {
  if (::chmod(from.c_str(), static_cast<mode_t>(kOwnerOnly)) != 0)
    return fail_errno("cannot make " + to.string() + " private");
  return move_file(from, to);
}

Result<BackupSummary> unpack_into(const fs::path& backup, const fs::path& draft) {
  std::error_code error;
  fs::copy_file(backup, draft / kStoreFile, error);
  if (!error) fs::permissions(draft / kStoreFile, kOwnerOnly, error);
  if (error) return fail(Errc::io, "cannot copy {}: {}", backup.string(), error.message());

  GRIDFOLD_ASSIGN(const BackupExtras extras, unpack_backup(draft));
  for (const std::string_view name : kBackedUpFiles) {
    const auto file = extras.files.find(std::string(name));
    if (file == extras.files.end()) continue;
    GRIDFOLD_TRY(replace_file(draft / name, file->second, name == kConfigFile ? kWorldReadable : kOwnerOnly));
  }
  GRIDFOLD_TRY(mark_restored(draft, WallTime(std::chrono::seconds(extras.taken_at / kNanosPerSecond))));
  GRIDFOLD_ASSIGN(const Config config, load_config(draft));
  return read_back(draft, config.name, extras.taken_at);
}

}  // namespace

Result<BackupSummary> back_up(const fs::path& folder, bool agent_runs, const fs::path& backup) {
  if (is_there(backup)) return fail(Errc::conflict, "{} exists; name a new file for the backup", backup.string());
  GRIDFOLD_ASSIGN(const Config config, load_config(folder));
  BackupExtras extras{.taken_at = wall_clock_now()};
  for (const std::string_view name : kBackedUpFiles) {
    if (!is_there(folder / name)) continue;
    GRIDFOLD_ASSIGN(extras.files[std::string(name)], read_small_file(folder / name));
  }
  if (extras.files.empty() && !is_there(folder / kStoreFile)) {
    return fail(Errc::bad_input, "{} holds nothing to back up; name a node's folder with --data", folder.string());
  }
  const Workshop workshop(backup);
  GRIDFOLD_ASSIGN(const fs::path draft, workshop.create());
  GRIDFOLD_TRY(copy_store(folder, agent_runs ? sqlite::Mode::existing : mode_for_reading(folder), draft));
  GRIDFOLD_TRY(pack_backup(draft, extras));
  GRIDFOLD_ASSIGN(BackupSummary summary, read_back(draft, config.name, extras.taken_at));
  GRIDFOLD_TRY(move_private(draft / kStoreFile, backup));
  return summary;
}

std::uint64_t bytes_backed_up(const fs::path& backup) {
  std::error_code error;
  const std::uint64_t bytes = fs::file_size(workshop_of(backup) / kStoreFile, error);
  return error ? 0 : bytes;
}

Result<BackupSummary> restore(const fs::path& backup, const fs::path& folder) {
  const std::string log = wal_of(kStoreFile);  // A stray one would be replayed into the restored store.
  for (const std::string_view name : {kStoreFile, std::string_view(log), kKeyFile, kStateFile}) {
    if (!is_there(folder / name)) continue;
    return fail(
        Errc::conflict,
        "{} already has {}, and a restore overwrites nothing; move the folder away, or name a new one with --data",
        folder.string(), name);
  }
  const Workshop workshop(folder / "restore");
  GRIDFOLD_ASSIGN(const fs::path draft, workshop.create());
  Result<BackupSummary> summary = unpack_into(backup, draft);
  if (!summary && summary.error().code == Errc::corrupt) {
    return fail(Errc::corrupt, "{} is damaged, or was not made by gridfold backup; nothing was restored",
                backup.string());
  }
  if (!summary) return summary;
  GRIDFOLD_TRY(move_file(draft / kStoreFile, folder / kStoreFile));
  for (const std::string_view name : kBackedUpFiles) {
    if (is_there(draft / name) && !is_there(folder / name)) GRIDFOLD_TRY(move_file(draft / name, folder / name));
  }
  return summary;
}

Result<std::vector<std::string>> salvage(const fs::path& folder) {
  const fs::path store = folder / kStoreFile;
  const fs::path kept = folder / kDamagedStoreFile;
  if (!is_there(store))
    return fail(Errc::bad_input, "there is no {}; name a node's folder with --data", store.string());
  if (is_there(kept)) return fail(Errc::conflict, "{} is left from an earlier salvage; remove it first", kept.string());

  const Workshop workshop(folder / "salvage");
  GRIDFOLD_ASSIGN(const fs::path draft, workshop.create());
  GRIDFOLD_ASSIGN(std::vector<std::string> summaries, salvage_store(folder, draft));
  if (is_there(wal_of(draft / kStoreFile))) {
    return fail(Errc::io, "the disk of {} has no room for a second store", folder.string());
  }

  // At no moment is the folder without a store, which would pass for an empty one.
  if (::link(store.c_str(), kept.c_str()) != 0) return fail_errno("cannot make " + kept.string());
  if (is_there(wal_of(store))) GRIDFOLD_TRY(move_file(wal_of(store), wal_of(kept)));
  GRIDFOLD_TRY(move_file(draft / kStoreFile, store));
  return summaries;
}

}  // namespace gridfold
