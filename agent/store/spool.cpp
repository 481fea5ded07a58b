#include "agent/store/spool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cassert>
#include <cstdlib>

namespace gridfold {
namespace {

constexpr std::size_t kMemoryBytes = 2U << 20;  // Most imports stay under it, and never touch the card.

}  // namespace

Spool::~Spool() {
  if (file_ >= 0) ::close(file_);
}

Result<> Spool::append(std::span<const std::byte> bytes) {
  if (pending_.size() + bytes.size() > kMemoryBytes) GRIDFOLD_TRY(flush());
  pending_.reserve(kMemoryBytes);
  pending_.insert(pending_.end(), bytes.begin(), bytes.end());
  return {};
}

Result<> Spool::flush() {
  if (file_ < 0) {
    std::string name = (folder_ / "spool-XXXXXX").string();
    file_ = ::mkostemp(name.data(), O_CLOEXEC);
    if (file_ < 0) return fail_errno("cannot make a temporary file in " + folder_.string());
    ::unlink(name.c_str());
  }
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
