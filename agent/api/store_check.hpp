// What a caller asks of a check of the node's store, and what it hears back.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gridfold {

struct StoreCheck {
  bool discard = false;      // Give up the damaged splits.
  bool trust_clock = false;  // Let retention believe the clock as it is now.
};

struct StoreReport {
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  std::vector<std::string> faults;  // One sentence each, with its cure.
  std::vector<std::string> discarded;
};

}  // namespace gridfold
