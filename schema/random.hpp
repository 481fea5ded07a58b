// Ids that no other node, and no earlier life of this one, will have chosen.
#pragma once

#include <cstdint>
#include <random>

namespace gridfold {

[[nodiscard]] inline std::uint64_t random_id() {
  std::random_device device("getentropy");  // The default first probes the CPU, which is slow in a virtual machine.
  return std::uniform_int_distribution<std::uint64_t>()(device);
}

}  // namespace gridfold
