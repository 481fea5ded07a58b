// The fleet's status and this agent's own figures, in Prometheus's text format.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "agent/api/service.hpp"

namespace gridfold::api {

inline constexpr std::string_view kMetricsType = "text/plain; version=0.0.4; charset=utf-8";

// The series of one metric on tables or sources. Each node has an equal share, and `gridfold_left_out` counts the rest.
inline constexpr std::size_t kMaxSeriesPerMetric = 20'000;

// The jobs that were asked for through the API.
struct JobTally {
  void count(const Result<JobReport>& outcome, Duration took);

  std::atomic<std::uint64_t> complete = 0;
  std::atomic<std::uint64_t> partial = 0;
  std::atomic<std::uint64_t> cancelled = 0;
  std::atomic<std::uint64_t> failed = 0;
  std::atomic<Duration::rep> ticks = 0;  // Their times, added up.
};

[[nodiscard]] std::string metrics_text(const FleetStatus& status, const JobTally& jobs);

}  // namespace gridfold::api
