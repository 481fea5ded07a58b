#include "agent/node/load_meter.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <ctime>
#include <utility>
#include <vector>

#include "schema/descriptor.hpp"

namespace gridfold {
namespace {

namespace fs = std::filesystem;

constexpr double kNotableLoadChange = 0.15;
constexpr Duration kLoadNewsGap = std::chrono::seconds(10);  // Bounds the heartbeats of a machine that keeps changing.

// The kernel's files have no size to ask for. Empty where there is none.
std::string kernel_text(const fs::path& file) {
  const Descriptor in(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = ::read(in.get(), buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return text;
}

// The numbers that follow the first `label`; zeros where there are none.
std::array<double, 10> numbers_after(const std::string& text, std::string_view label) {
  std::array<double, 10> numbers{};
  const std::size_t found = text.find(label);
  const char* next = found == std::string::npos ? "" : text.c_str() + found + label.size();
  for (double& number : numbers) {
    char* end = nullptr;
    number = static_cast<double>(std::strtoull(next, &end, 10));
    next = end;
  }
  return numbers;
}

double load_share(double part, double whole) { return whole > 0 ? std::clamp(part / whole, 0.0, 1.0) : 0; }

double process_cpu_seconds() {
  timespec used{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  return to_seconds(std::chrono::seconds(used.tv_sec) + Duration(used.tv_nsec));
}

// The folders of this process's group and of those around it, in the hierarchy whose line has `label` before the path.
std::vector<fs::path> group_folders(const fs::path& root, std::string_view label, std::string_view mount = "") {
  const std::string groups = kernel_text(root / "proc/self/cgroup");
  const std::size_t found = groups.find(label);
  if (found == std::string::npos) return {};
  const std::size_t start = found + label.size();
  std::vector<fs::path> folders{root / "sys/fs/cgroup" / mount};
  for (const fs::path& step : fs::path(groups.substr(start, groups.find('\n', start) - start))) {
    folders.push_back(folders.back() / step);
  }
  return folders;
}

cpu_set_t allowed_cores() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  return allowed;
}

}  // namespace

double usable_cores(const fs::path& root) {
  const cpu_set_t allowed = allowed_cores();
  double cores = std::max(1, CPU_COUNT(&allowed));
  const auto keep_within = [&cores](const std::string& quota_and_period) {
    const auto quota = numbers_after(quota_and_period, "");
    if (quota[0] > 0 && quota[1] > 0) cores = std::min(cores, quota[0] / quota[1]);
  };
  for (const fs::path& group : group_folders(root, "0::/")) keep_within(kernel_text(group / "cpu.max"));
  for (const std::string_view label : {":cpu:/", ":cpu,cpuacct:/", ":cpuacct,cpu:/"}) {
    for (const fs::path& group : group_folders(root, label, "cpu")) {
      keep_within(kernel_text(group / "cpu.cfs_quota_us") + kernel_text(group / "cpu.cfs_period_us"));
    }
  }
  return cores;
}

LoadMeter::LoadMeter(const fs::path& folder, const TaskPoolOptions& pool, fs::path root)
    : root_(std::move(root)), cores_per_slot_(pool.cores() / pool.threads) {
  struct stat about{};
  ::stat(folder.c_str(), &about);
  disk_ = root_ / fmt::format("sys/dev/block/{}:{}/stat", major(about.st_dev), minor(about.st_dev));
}

double LoadMeter::growth(const std::string& counter, double value) {
  return std::max(0.0, value - std::exchange(counters_.try_emplace(counter, value).first->second, value));
}

LoadMeter::Cores LoadMeter::machine_cores() {
  const cpu_set_t allowed = allowed_cores();
  const std::string text = kernel_text(root_ / "proc/stat");
  double busy = 0;
  double idle = 0;
  for (std::size_t core = 0; core < CPU_SETSIZE; ++core) {
    if (!CPU_ISSET(core, &allowed)) continue;
    const auto [user, nice, system, resting, waiting, irq, softirq, stolen, guest, nice_guest] =
        numbers_after(text, fmt::format("cpu{} ", core));
    busy += user + nice + system + irq + softirq + stolen;
    idle += resting + waiting;
  }
  busy = growth("busy", busy);
  const double cores = std::max(1, CPU_COUNT(&allowed));
  return {cores, cores * load_share(busy, busy + growth("idle", idle))};
}

// Of the machine and the groups around this process, the one with the least room counts.
void LoadMeter::apply_limits(double seconds, Cores& cores, double& memory) {
  for (const fs::path& folder : group_folders(root_, "0::/")) {
    if (const auto quota = numbers_after(kernel_text(folder / "cpu.max"), ""); quota[0] > 0 && quota[1] > 0) {
      const double used = growth(folder, numbers_after(kernel_text(folder / "cpu.stat"), "usage_usec")[0]) / 1e6;
      const Cores limited{quota[0] / quota[1], seconds > 0 ? used / seconds : 0};
      if (limited.all - limited.busy < cores.all - cores.busy) cores = limited;
    }
    if (const double limit = numbers_after(kernel_text(folder / "memory.max"), "")[0]; limit > 0) {
      const std::string details = kernel_text(folder / "memory.stat");
      const double cached = numbers_after(details, "\nactive_file")[0] + numbers_after(details, "\ninactive_file")[0];
      memory =
          std::max(memory, load_share(numbers_after(kernel_text(folder / "memory.current"), "")[0] - cached, limit));
    }
  }
}

LoadSample LoadMeter::sample(Instant now) {
  const double seconds = to_seconds(now - std::exchange(sampled_, now));
  const std::string memory = kernel_text(root_ / "proc/meminfo");
  const double total = numbers_after(memory, "MemTotal:")[0];
  MachineLoad load{.memory = load_share(total - numbers_after(memory, "MemAvailable:")[0], total),
                   .disk = load_share(growth("disk", numbers_after(kernel_text(disk_), "")[9]) / 1000, seconds)};
  Cores cores = machine_cores();
  apply_limits(seconds, cores, load.memory);
  load.cpu = load_share(cores.busy, cores.all);
  steady(load, now);
  const double own = load_share(growth("own", process_cpu_seconds()), seconds * cores.all);
  return {load, std::min(own, load.cpu), load_share(cores_per_slot_, cores.all)};
}

void LoadMeter::steady(const MachineLoad& load, Instant now) {
  const double change = std::max({std::abs(load.cpu - steadied_.cpu), std::abs(load.memory - steadied_.memory),
                                  std::abs(load.disk - steadied_.disk)});
  const bool is_first = steadied_ == MachineLoad();
  if (!is_first && (now < steady_until_ || change < kNotableLoadChange)) return;
  steadied_ = load;
  if (!is_first) steady_until_ = now + kLoadNewsGap;
}

}  // namespace gridfold
