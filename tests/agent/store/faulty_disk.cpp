#include "tests/agent/store/faulty_disk.hpp"

#include <sqlite3.h>

#include <fstream>
#include <random>
#include <set>

#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

constexpr std::size_t kSectorBytes = 512;
constexpr std::size_t kCardPageBytes = 4096;

void overwrite(std::string& file, std::size_t offset, std::string_view bytes) {
  if (file.size() < offset + bytes.size()) file.resize(offset + bytes.size());
  file.replace(offset, bytes.size(), bytes);
}

}  // namespace

// The real files show every write, as the kernel's cache would. The model beside them knows which were synced.
struct FaultyDisk::Hooks {
  struct Opened {
    std::string path;
    const sqlite3_io_methods* real;
    sqlite3_io_methods methods;
  };
  static inline FaultyDisk* disk = nullptr;
  static inline sqlite3_vfs* real = nullptr;
  static inline sqlite3_vfs vfs{};
  static inline std::map<sqlite3_file*, Opened> opened;

  static File& model_of(sqlite3_file* file) { return disk->files_[opened.at(file).path]; }

  static int open(sqlite3_vfs*, const char* path, sqlite3_file* file, int flags, int* out_flags) {
    const int code = real->xOpen(real, path, file, flags, out_flags);
    if (code != SQLITE_OK || path == nullptr) return code;
    if (!disk->files_.contains(path)) disk->files_[path].synced = read_file(path);
    Opened& entry = opened[file] = {path, file->pMethods, *file->pMethods};
    entry.methods.xWrite = write;
    entry.methods.xTruncate = truncate;
    entry.methods.xSync = sync;
    file->pMethods = &entry.methods;
    return SQLITE_OK;
  }

  static int write(sqlite3_file* file, const void* data, int size, sqlite3_int64 offset) {
    if (const int code = disk->refusal(true); code != SQLITE_OK) return code;
    model_of(file).unsynced.push_back({static_cast<std::size_t>(offset),
                                       std::string(static_cast<const char*>(data), static_cast<std::size_t>(size))});
    return opened.at(file).real->xWrite(file, data, size, offset);
  }

  static int truncate(sqlite3_file* file, sqlite3_int64 size) {
    if (const int code = disk->refusal(false); code != SQLITE_OK) return code;
    model_of(file).unsynced.push_back({static_cast<std::size_t>(size), std::nullopt});
    return opened.at(file).real->xTruncate(file, size);
  }

  static int sync(sqlite3_file* file, int) {
    if (const int code = disk->refusal(false); code != SQLITE_OK) return code;
    File& model = model_of(file);
    std::set<std::size_t> pages;
    for (const auto& [offset, bytes] : std::exchange(model.unsynced, {})) {
      if (!bytes) {
        model.synced.resize(offset);
        continue;
      }
      overwrite(model.synced, offset, *bytes);
      pages.insert({offset / kCardPageBytes, (offset + bytes->size() - 1) / kCardPageBytes});  // None spans three.
    }
    disk->bytes_to_card_ += pages.size() * kCardPageBytes;
    return SQLITE_OK;
  }

  static int remove(sqlite3_vfs*, const char* path, int) {
    if (const int code = disk->refusal(false); code != SQLITE_OK) return code;
    disk->files_.erase(path);
    return real->xDelete(real, path, 0);
  }
};

FaultyDisk::FaultyDisk() {
  Hooks::disk = this;
  Hooks::real = sqlite3_vfs_find(nullptr);
  Hooks::vfs = *Hooks::real;
  Hooks::vfs.zName = "faulty";
  Hooks::vfs.xOpen = Hooks::open;
  Hooks::vfs.xDelete = Hooks::remove;
  sqlite3_vfs_register(&Hooks::vfs, 1);
}

FaultyDisk::~FaultyDisk() {
  sqlite3_vfs_unregister(&Hooks::vfs);
  sqlite3_vfs_register(Hooks::real, 1);
  Hooks::opened.clear();
}

void FaultyDisk::arm(Fault fault, int spared) {
  fault_ = fault;
  spared_ = spared;
  struck_ = false;
}

int FaultyDisk::refusal(bool takes_room) {
  if (!fault_ || spared_-- > 0) return SQLITE_OK;
  const bool is_first = !std::exchange(struck_, true);
  if (fault_ == Fault::full_disk) return takes_room ? SQLITE_FULL : SQLITE_OK;
  return is_first || fault_ == Fault::power_cut ? SQLITE_IOERR : SQLITE_OK;
}

void FaultyDisk::leave_remains(const std::filesystem::path& folder, std::uint32_t seed) const {
  std::mt19937 random(seed);
  const auto got_there = [&] { return seed != 0 && random() % 2 == 0; };
  for (const auto& [path, file] : files_) {
    std::string remains = file.synced;
    for (const auto& [offset, bytes] : file.unsynced) {
      if (!bytes && got_there()) remains.resize(offset);
      for (std::size_t done = 0; bytes && done < bytes->size();) {
        const std::string_view sector =
            std::string_view(*bytes).substr(done, kSectorBytes - (offset + done) % kSectorBytes);
        if (got_there()) overwrite(remains, offset + done, sector);
        done += sector.size();
      }
    }
    std::ofstream(folder / std::filesystem::path(path).filename(), std::ios::binary) << remains;
  }
}

}  // namespace gridfold::test
