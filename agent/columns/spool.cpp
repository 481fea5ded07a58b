#include "agent/columns/spool.hpp"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cassert>
#include <cstdlib>

#include "schema/text.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kImportBufferBytes = 2U << 20;  // Most imports stay under it, and never touch the card.
constexpr std::size_t kJobBufferBytes = 128U << 10;

// Jobs leave collection a quarter of the disk, or this much of a large one: weeks of a gateway's readings, and more
// than the room below which kept copies are given up.
constexpr std::uint64_t kMostSparedBytes = 500'000'000;

}  // namespace

Spool::~Spool() {
  if (file_ >= 0) ::close(file_);
}

Result<> Spool::append(std::span<const std::byte> bytes) {
  const std::size_t buffer_bytes = use_ == Use::job ? kJobBufferBytes : kImportBufferBytes;
  if (pending_.size() + bytes.size() > buffer_bytes) GRIDFOLD_TRY(flush());
  pending_.reserve(buffer_bytes);
  pending_.insert(pending_.end(), bytes.begin(), bytes.end());
  return {};
}

Result<> check_room_for_job(const std::filesystem::path& folder, std::uint64_t bytes, std::string_view cause,
                            std::string_view cure) {
  struct statvfs disk{};
  if (::statvfs(folder.c_str(), &disk) != 0) return fail_errno("cannot measure the disk of " + folder.string());
  const std::uint64_t spared = std::min(std::uint64_t{disk.f_blocks} * disk.f_frsize / 4, kMostSparedBytes);
  if (std::uint64_t{disk.f_bavail} * disk.f_frsize >= spared + bytes) return {};
  return fail(Errc::limit,
              "{}, and the disk of {} is down to the {} that is kept for new readings; ask for fewer rows or groups, "
              "free some room, or {}",
              cause, folder.string(), format_bytes(static_cast<double>(spared)), cure);
}

Result<> Spool::check_room() const {
  return check_room_for_job(folder_, pending_.size(), "the job outgrew the memory cap",
                            "raise memory_mb under [limits]");
}

Result<> Spool::flush() {
  if (file_ < 0) {
    std::string name = (folder_ / "spool-XXXXXX").string();
    file_ = ::mkostemp(name.data(), O_CLOEXEC);
    if (file_ < 0) return fail_errno("cannot make a temporary file in " + folder_.string());
    ::unlink(name.c_str());
  }
  if (use_ == Use::job) GRIDFOLD_TRY(check_room());
  for (std::span<const std::byte> rest = pending_; !rest.empty();) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(file_, rest.data(), rest.size()));
    if (count < 0) return fail_errno("cannot write a temporary file in " + folder_.string());
    rest = rest.subspan(static_cast<std::size_t>(count));
  }
  written_ += pending_.size();
  pending_.clear();
  return {};
}

Result<> Spool::read(std::uint64_t offset, std::span<std::byte> out) const {
  assert(offset + out.size() <= size());
  while (!out.empty() && offset < written_) {
    const ssize_t count = TEMP_FAILURE_RETRY(::pread(file_, out.data(), out.size(), static_cast<off_t>(offset)));
    if (count <= 0) return fail_errno("cannot read a temporary file in " + folder_.string());
    out = out.subspan(static_cast<std::size_t>(count));
    offset += static_cast<std::uint64_t>(count);
  }
  if (!out.empty()) std::copy_n(pending_.data() + (offset - written_), out.size(), out.data());
  return {};
}

}  // namespace gridfold
