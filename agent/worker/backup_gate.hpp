// Which of a holder's own tasks run with their output apart, so that a backup can take their place. That costs one more
// merge of the task's output, so tasks that no backup could overtake are spared it.
#pragma once

#include <cstdint>
#include <utility>

#include "schema/loan_limits.hpp"

namespace gridfold {

class BackupGate {
 public:
  // Call at the start of each own task, with the queue's length before it. `slot_speed` is 0 until it is measured; the
  // first tasks, which start then, have no earlier output to be merged with.
  [[nodiscard]] bool admits(std::uint32_t queued, std::uint64_t queued_bytes, std::uint32_t slots, double slot_speed) {
    const std::uint32_t before = std::exchange(queued_before_, queued);
    if (slot_speed == 0) return true;
    const double seconds = static_cast<double>(queued_bytes) / queued / slot_speed;
    const double gone_meanwhile = before > queued ? before - queued : 1;
    return seconds * kSlowdown > to_seconds(kLeastBackupGain) && queued <= kSlowdown * gone_meanwhile * slots;
  }

 private:
  // A task is admitted if, at this many times its length, it would be worth a backup and outlast the queue.
  static constexpr double kSlowdown = 10;

  std::uint32_t queued_before_ = 0;
};

}  // namespace gridfold
