// Reads the whole machine's load from Linux, within the cores and the cgroup (version 2) limits that this process has.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "agent/node/jobs/task_pool.hpp"
#include "coordinator/queueing/overload.hpp"

namespace gridfold {

// The cores that this process may run on, or the quota of a cgroup (version 1 or 2) around it where that is less.
[[nodiscard]] double usable_cores(const std::filesystem::path& root = "/");

class LoadMeter {
 public:
  // `root` holds proc and sys. What it lacks reads as idle.
  LoadMeter(const std::filesystem::path& folder, const TaskPoolOptions& pool, std::filesystem::path root = "/");

  // The means since the call before; the first gives only the memory.
  [[nodiscard]] LoadSample sample(Instant now);

  // For heartbeats: it stays the same until the load is well away from it, so a steady machine sends nothing.
  [[nodiscard]] const MachineLoad& steadied() const { return steadied_; }

 private:
  struct Cores {
    double all = 1;
    double busy = 0;
  };

  [[nodiscard]] double growth(const std::string& counter, double value);
  [[nodiscard]] Cores machine_cores();
  void apply_limits(double seconds, Cores& cores, double& memory);
  void steady(const MachineLoad& load, Instant now);

  std::filesystem::path root_;
  std::filesystem::path disk_;
  double cores_per_slot_;
  std::map<std::string, double> counters_;
  Instant sampled_{};
  MachineLoad steadied_;
  Instant steady_until_{};
};

}  // namespace gridfold
