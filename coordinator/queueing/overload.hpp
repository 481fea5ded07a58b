// When a machine counts as overloaded, by the thresholds of Y. Liang, Y. Xing and Q. Zhang (2017).
#pragma once

#include <optional>

#include "schema/machine_load.hpp"
#include "schema/units.hpp"

namespace gridfold {

inline constexpr Duration kLoadSampleGap = std::chrono::milliseconds(500);

// The means since the sample before.
struct LoadSample {
  MachineLoad load;
  double own_cpu = 0;   // The agent's part of `load.cpu`.
  double slot_cpu = 0;  // What one busy slot can add to it.
};

// Each resource is overloaded above one threshold, until it is back under a lower one.
class OverloadWatch {
 public:
  static constexpr double kOverloaded = 0.87;
  static constexpr double kRelieved = 0.66;
  static constexpr MachineLoad kCalm{kOverloaded, kOverloaded, kOverloaded};

  void observe(const LoadSample& sample, Instant now) {
    sample_ = sample;
    limits_ = {next_limit(sample.load.cpu, limits_.cpu), next_limit(sample.load.memory, limits_.memory),
               next_limit(sample.load.disk, limits_.disk)};
    if (is_overloaded() && observed_) overloaded_for_ += now - *observed_;
    observed_ = now;
  }

  [[nodiscard]] const LoadSample& sample() const { return sample_; }
  [[nodiscard]] bool is_overloaded() const { return limits_ != kCalm; }
  [[nodiscard]] Duration overloaded_for() const { return overloaded_for_; }

  // Above which the next sample counts as overloaded.
  [[nodiscard]] const MachineLoad& limits() const { return limits_; }

 private:
  static double next_limit(double load, double limit) { return load > limit ? kRelieved : kOverloaded; }

  LoadSample sample_;
  MachineLoad limits_ = kCalm;
  std::optional<Instant> observed_;
  Duration overloaded_for_{};
};

}  // namespace gridfold
