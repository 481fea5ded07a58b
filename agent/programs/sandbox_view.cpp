#include "agent/programs/sandbox_view.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <sstream>

namespace gridfold::programs {
namespace {

// In /proc/PID/stat, after the command's name: so many fields, then four of CPU time.
constexpr int kFieldsBeforeTimes = 11;
constexpr int kTimeFields = 4;

constexpr std::uint64_t kBytesPerFile = 1024;  // What the kernel holds for even an empty one.

std::string read_available(const Descriptor& file) {
  std::array<char, 4096> bytes;
  const ssize_t count = ::read(file.get(), bytes.data(), bytes.size());
  return {bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
}

std::string read_entry(const Descriptor& process, const char* name) {
  return read_available(Descriptor(::openat(process.get(), name, O_RDONLY | O_CLOEXEC)));
}

std::uint64_t number_after(const std::string& text, std::string_view label) {
  const std::size_t at = text.find(label);
  return at == std::string::npos ? 0 : std::strtoull(text.c_str() + at + label.size(), nullptr, 10);
}

Duration cpu_time_in(const std::string& stat) {
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  std::string skipped;
  for (int field = 0; field < kFieldsBeforeTimes; ++field) fields >> skipped;
  double ticks = 0;
  double more = 0;
  for (int field = 0; field < kTimeFields && fields >> more; ++field) ticks += more;
  return from_seconds(ticks / static_cast<double>(::sysconf(_SC_CLK_TCK)));
}

}  // namespace

// Until the sandbox is set up, its root is the machine's. The namespace of the first process there tells them apart.
bool SandboxView::open(const Descriptor& description) {
  if (root_) return true;
  description_ += read_available(description);
  const std::string path = fmt::format("/proc/{}/root", number_after(description_, R"("child-pid":)"));
  Descriptor root(::open(path.c_str(), O_PATH | O_CLOEXEC));
  struct stat space{};
  if (!root || ::fstatat(root.get(), "proc/1/ns/pid", &space, 0) != 0) return false;
  if (space.st_ino != number_after(description_, R"("pid-namespace":)")) return false;
  root_ = std::move(root);
  return true;
}

std::vector<Descriptor> SandboxView::processes() const {
  std::vector<Descriptor> processes;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(fmt::format("/proc/self/fd/{}/proc", root_.get()), error), end;
       entry != end; entry.increment(error)) {
    const char first = entry->path().filename().native().front();
    if (first < '0' || first > '9') continue;
    processes.emplace_back(::open(entry->path().c_str(), O_DIRECTORY | O_CLOEXEC));
  }
  return processes;
}

SandboxUsage SandboxView::usage() const {
  SandboxUsage usage;
  for (const Descriptor& process : processes()) {
    const std::string status = read_entry(process, "status");
    usage.processes += number_after(status, "\nThreads:");
    usage.memory += (number_after(status, "\nRssAnon:") + number_after(status, "\nRssShmem:")) * 1024;
    usage.cpu += cpu_time_in(read_entry(process, "stat"));
  }
  for (const char* folder : kScratchFolders) {
    const Descriptor opened(::openat(root_.get(), folder + 1, O_PATH | O_CLOEXEC));
    struct statvfs scratch{};
    if (::fstatvfs(opened.get(), &scratch) != 0) continue;
    usage.memory += std::uint64_t{scratch.f_blocks - scratch.f_bfree} * scratch.f_frsize +
                    std::uint64_t{scratch.f_files - scratch.f_ffree} * kBytesPerFile;
  }
  return usage;
}

void SandboxView::signal(int number) const {
  for (const Descriptor& process : processes()) ::syscall(SYS_pidfd_send_signal, process.get(), number, nullptr, 0);
}

}  // namespace gridfold::programs
