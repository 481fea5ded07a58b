// What all the programs on a node share: its folder, its settings and its caps. Safe to use from any thread.
#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <mutex>

#include "agent/engine/memory_budget.hpp"
#include "agent/programs/cpu_account.hpp"
#include "agent/programs/settings.hpp"

namespace gridfold {

class ProgramHost {
 public:
  // `budget` outlives it.
  ProgramHost(std::filesystem::path node_folder, ProgramSettings settings, MemoryBudget& budget,
              std::optional<double> cpu_share)
      : node_folder_(std::move(node_folder)), settings_(settings), cpu_(cpu_share), charge_(budget) {}

  [[nodiscard]] const std::filesystem::path& node_folder() const { return node_folder_; }
  [[nodiscard]] std::filesystem::path programs_folder() const { return node_folder_ / "programs"; }
  [[nodiscard]] const ProgramSettings& settings() const { return settings_; }
  [[nodiscard]] CpuAccount& cpu() { return cpu_; }

  // For all programs together. As they grow, jobs spill sooner and make do with the rest of the cap.
  [[nodiscard]] std::uint64_t memory_allowance() const { return charge_.budget().cap() / 3 * 2; }

  // Charges a run's memory to the cap; 0 forgets the run. False where the allowance is passed, and it is the largest.
  bool weigh(const void* run, std::uint64_t bytes);

  std::atomic<bool> has_sandbox = false;  // One has been seen to work.
  std::atomic<bool> stopping = false;     // Ends every run.

 private:
  std::filesystem::path node_folder_;
  ProgramSettings settings_;
  CpuAccount cpu_;
  std::mutex mutex_;
  std::map<const void*, std::uint64_t> weights_;
  MemoryCharge charge_;
};

}  // namespace gridfold
