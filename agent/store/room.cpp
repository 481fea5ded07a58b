#include "agent/store/room.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "agent/store/store_file.hpp"
#include "schema/text.hpp"

namespace gridfold {
namespace {

constexpr std::string_view kReserveFile = "reserve";
constexpr std::uint64_t kReserveBytes = kMegabyte;  // Enough to open the store, delete, and save the cluster's state.

// With SQLite's share, which grows with them.
std::uint64_t on_disk(std::uint64_t encoded_bytes) { return encoded_bytes + encoded_bytes / 16; }

std::uint64_t footprint(const StoredTable& table) { return on_disk(table.bytes) + kLogBytes; }

}  // namespace

std::uint64_t Room::free_bytes() const {
  std::error_code unknown;  // Then it reads as boundless, and the write itself finds out.
  return std::filesystem::space(folder_, unknown).available;
}

// What the write-ahead log holds may yet have to fit in the file.
std::uint64_t Room::needed_bytes() const {
  std::error_code absent;
  const std::uint64_t logged = std::filesystem::file_size((folder_ / kStoreFile) += "-wal", absent);
  return kReserveBytes + (absent ? 0 : std::min(logged, 2 * kWalBytes));
}

bool Room::is_short() const { return free_bytes() < needed_bytes(); }

DiskUse Room::use(std::span<const StoredTable> tables) const {
  DiskUse use{.free_bytes = free_bytes(), .used_bytes = tables.empty() ? 0 : kWalBytes, .quota_bytes = quota_.bytes};
  for (const StoredTable& table : tables) use.used_bytes += footprint(table);
  return use;
}

bool Room::yields(const TableSchema& table) const { return table.can_expire() && quota_.yielding.contains(table.name); }

Result<> Room::check(std::span<const StoredTable> tables, std::uint64_t growth, std::uint64_t next) const {
  if (const std::uint64_t left = free_bytes(); left < needed_bytes() + 2 * next) {
    return fail(Errc::io, "the disk of {} is full, with {} left; make room and try again", folder_.string(),
                format_bytes(static_cast<double>(left)));
  }
  std::uint64_t kept = kWalBytes + on_disk(growth);
  for (const StoredTable& table : tables) kept += yields(table.schema) ? kLogBytes : footprint(table);
  if (quota_.bytes == 0 || growth == 0 || kept <= quota_.bytes) return {};
  return fail(Errc::limit,
              "the store would pass its quota of {}; raise disk_mb, drop a table, or give one keep_days or "
              "when_full = \"delete_oldest\"",
              format_bytes(static_cast<double>(quota_.bytes)));
}

void Room::hold_reserve() const {
  if (free_bytes() < needed_bytes() + 2 * kReserveBytes) return;
  const std::filesystem::path reserve = folder_ / kReserveFile;
  const int file = ::open(reserve.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (file < 0) return;
  if (::posix_fallocate(file, 0, kReserveBytes) != 0) ::unlink(reserve.c_str());
  ::close(file);
}

void Room::spend_reserve_if_short() const {
  if (free_bytes() < kReserveBytes / 2) ::unlink((folder_ / kReserveFile).c_str());
}

}  // namespace gridfold
