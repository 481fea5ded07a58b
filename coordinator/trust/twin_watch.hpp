// Notices two machines that run as one node. After a restart the earlier run is never heard again; a clone's is.
#pragma once

#include <cstdint>
#include <map>

#include "schema/ids.hpp"
#include "schema/units.hpp"

namespace gridfold {

class TwinWatch {
 public:
  // True where `run`, the number that an agent draws when it starts, is back after another has taken its place.
  [[nodiscard]] bool observe(NodeId node, std::uint32_t run, Instant now);

 private:
  struct Runs {
    std::uint32_t current = 0;
    std::uint32_t previous = 0;
    Instant changed;
  };

  std::map<NodeId, Runs> runs_;
};

}  // namespace gridfold
