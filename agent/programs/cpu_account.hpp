// A node's cap on CPU, which its tasks and their programs pay into. Safe to use from any thread.
#pragma once

#include <algorithm>
#include <mutex>
#include <optional>

#include "schema/units.hpp"

namespace gridfold {

class CpuAccount {
 public:
  explicit CpuAccount(std::optional<double> cores) : cores_(cores) {}

  // For CPU time that was used from `since` on. Gives the moment until which the payer must rest.
  [[nodiscard]] Instant pay(Instant since, Duration used) {
    if (!cores_) return since;
    const std::scoped_lock lock(mutex_);
    return paid_until_ = std::max(paid_until_, since) + from_seconds(to_seconds(used) / *cores_);
  }

 private:
  std::optional<double> cores_;
  std::mutex mutex_;
  Instant paid_until_{};  // When the CPU used so far will have been earned at the capped rate.
};

}  // namespace gridfold
