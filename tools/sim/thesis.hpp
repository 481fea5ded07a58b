// The simulation of R. Zou's 2013 thesis, on gridfold's own policies. It is simpler than a fleet: a node waits for each
// input before it runs the task, transfers do not meet, messages take no time, and nothing is backed up.
#pragma once

#include <cstdint>
#include <string_view>

#include "schema/result.hpp"

namespace gridfold::sim {

struct ThesisCase {
  std::string_view policy;  // With its options.
  double transfer_scale = 1;
  bool unequal_sizes = false;  // For batch policies.
};

struct ThesisFigures {
  double seconds = 0;
  double over_bound = 0;
  double locality = 0;
};

// The means over the seeds from 1 to `seeds`. A seed gives every case the same fleet.
[[nodiscard]] Result<ThesisFigures> run_thesis(const ThesisCase& setting, std::uint32_t seeds);

}  // namespace gridfold::sim
