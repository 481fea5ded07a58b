#include "agent/node/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>

#include "schema/text.hpp"

#include "schema/descriptor.hpp"

namespace gridfold {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t kMaxSmallFileBytes = 64'000'000;  // Far above any real one, and still fits in memory.

bool write_durably(const fs::path& file, std::string_view contents, fs::perms permissions) {
  const Descriptor out(::open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, static_cast<mode_t>(permissions)));
  if (out.get() < 0) return false;
  while (!contents.empty()) {
    const ssize_t written = ::write(out.get(), contents.data(), contents.size());
    if (written < 0) return false;
    contents.remove_prefix(static_cast<std::size_t>(written));
  }
  return ::fsync(out.get()) == 0;
}

bool sync_folder_of(const fs::path& file) {
  const fs::path folder = file.has_parent_path() ? file.parent_path() : ".";
  const Descriptor entry(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return entry.get() >= 0 && ::fsync(entry.get()) == 0;
}

}  // namespace

Result<std::string> read_small_file(const fs::path& file) {
  const std::string what = "cannot read " + file.string();
  std::error_code error;
  const std::uintmax_t size = fs::file_size(file, error);
  if (error) return fail(Errc::io, "{}: {}", what, error.message());
  if (size > kMaxSmallFileBytes) {
    return fail(Errc::limit, "{}: it is over {}; is it the right file?", what, format_bytes(kMaxSmallFileBytes));
  }
  const Descriptor in(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  std::string contents(static_cast<std::size_t>(size), '\0');
  const ssize_t count = in.get() < 0 ? -1 : ::read(in.get(), contents.data(), contents.size());
  if (count < 0) return fail_errno(what);
  contents.resize(static_cast<std::size_t>(count));
  return contents;
}

Result<> check_private(const fs::path& file) {
  std::error_code error;
  const fs::perms permissions = fs::status(file, error).permissions();
  if (error || (permissions & (fs::perms::group_all | fs::perms::others_all)) == fs::perms::none) return {};
  return fail(Errc::bad_input, "{0} is open to other users; run chmod 600 {0}", file.string());
}

Result<> move_file(const fs::path& from, const fs::path& to) {
  if (std::rename(from.c_str(), to.c_str()) == 0 && sync_folder_of(to)) return {};
  return fail_errno("cannot write " + to.string());
}

Result<> replace_file(const fs::path& file, std::string_view contents, fs::perms permissions) {
  const fs::path draft = file.string() + ".new";
  ::unlink(draft.c_str());  // One left by a power cut may have other permissions.
  Result<> outcome = write_durably(draft, contents, permissions) ? move_file(draft, file)
                                                                 : fail_errno("cannot write " + file.string());
  if (!outcome) ::unlink(draft.c_str());
  return outcome;
}

}  // namespace gridfold
