// A split's name: the hash of its contents, and so the same on every node that has it.
#pragma once

#include <array>
#include <cstdint>

namespace gridfold {

using SplitName = std::array<std::uint8_t, 16>;

}  // namespace gridfold
