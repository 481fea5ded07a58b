#include "agent/node/jobs/calibration.hpp"

#include <algorithm>
#include <random>

#include "agent/columns/codec.hpp"

namespace gridfold {
namespace {

constexpr int kReadings = 8192;
constexpr int kRounds = 5;           // The fastest counts: the others met a cold cache or an interrupt.
constexpr double kTransferCost = 4;  // Of a byte, over that of encoding it. About so on x86.

}  // namespace

BytesPerSecond calibrate(const TaskPoolOptions& pool) {
  std::minstd_rand random;
  Column readings;
  for (int i = 0; i < kReadings; ++i) readings.reals.push_back(static_cast<double>(random() % 4096) / 1000);

  std::size_t bytes = 0;
  Duration fastest = Duration::max();
  for (int round = 0; round < kRounds; ++round) {
    const Duration before = thread_cpu_time();
    bytes = encode_column(readings).size();
    fastest = std::clamp(thread_cpu_time() - before, Duration(1), fastest);
  }
  return {pool.cores() * static_cast<double>(bytes) / to_seconds(fastest)};
}

BytesPerSecond transfer_speed(BytesPerSecond calibrated, const TaskPoolOptions& pool) {
  return {calibrated.value / pool.cores() * pool.machine_cores / kTransferCost};
}

}  // namespace gridfold
