#include "tools/cli/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "schema/descriptor.hpp"
#include "tools/cli/console.hpp"

namespace gridfold::cli {
namespace {

std::string cannot_write(const std::string& file, std::string_view what) {
  return fmt::format("cannot write {} {}", what, file);
}

}  // namespace

Result<> check_output_file(const std::string& file, std::string_view what) {
  if (const Descriptor created(::open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE)); created) {
    ::unlink(file.c_str());
    return {};
  }
  if (errno != EEXIST || ::access(file.c_str(), W_OK) != 0) return fail_errno(cannot_write(file, what));
  if (std::error_code ignored; std::filesystem::is_directory(file, ignored)) {
    return fail(Errc::io, "{}: it is a folder; name a file", cannot_write(file, what));
  }
  return {};
}

Result<> write_output_file(const std::string& file, std::string_view what, std::string_view contents) {
  const Descriptor opened(::open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, DEFFILEMODE));
  if (!opened) return fail_errno(cannot_write(file, what));
  return write_all(opened.get(), contents, cannot_write(file, what));
}

}  // namespace gridfold::cli
