// What a node's owner allows users' programs: [programs] in gridfold.toml.
#pragma once

#include <cstdint>

namespace gridfold {

struct ProgramSettings {
  bool accept_shipped = false;     // Whether a job may run anything but what is in the programs folder.
  std::uint32_t max_run_s = 3600;  // Of one run, without its rests under the CPU cap.
  std::uint32_t output_mb = 256;   // By how much one run may write more than it has read.

  bool operator==(const ProgramSettings&) const = default;
};

}  // namespace gridfold
