// Counts a metered link's bytes against the month's cap, through restarts and power cuts.
#pragma once

#include <cstdint>
#include <filesystem>

#include "agent/node/config.hpp"
#include "coordinator/election/record.hpp"
#include "coordinator/fleet/fleet_view.hpp"

namespace gridfold {

inline constexpr std::string_view kTrafficFile = "traffic";
inline constexpr std::uint64_t kIdleBytesPerSecond = 15;  // Kept back for the rest of the month's heartbeats.

class TrafficMeter {
 public:
  // `config` has a cap. A missing or damaged file counts as nothing spent.
  TrafficMeter(const std::filesystem::path& folder, const Config& config, WallTime now);
  ~TrafficMeter();  // Stores the exact count.
  TrafficMeter(const TrafficMeter&) = delete;
  TrafficMeter& operator=(const TrafficMeter&) = delete;

  // `billed_bytes` is the total since this was made. The file runs a step ahead of it, so a power cut loses nothing.
  void update(std::uint64_t billed_bytes, WallTime now);
  [[nodiscard]] const Allowance& allowance() const { return allowance_; }

 private:
  [[nodiscard]] std::chrono::year_month month_of(WallTime time) const;
  void settle_allowance();
  void store(std::uint64_t bytes);

  std::filesystem::path file_;
  std::uint64_t cap_;
  std::chrono::days month_offset_;
  WallTime now_;
  std::chrono::year_month month_;  // That `spent_` belongs to.
  std::uint64_t spent_ = 0;
  std::uint64_t stored_ = 0;
  std::uint64_t billed_ = 0;
  Allowance allowance_;
};

}  // namespace gridfold
