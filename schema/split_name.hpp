// A split's name: a cryptographic hash of its contents, and so the same on every node that has it.
#pragma once

#include <array>
#include <cstdint>

namespace gridfold {

using SplitName = std::array<std::uint8_t, 16>;

// Several splits together are named by the exclusive or of their names, so mixing one in again takes it out.
inline void mix_into(SplitName& mix, const SplitName& name) {
  for (std::size_t i = 0; i < mix.size(); ++i) mix[i] ^= name[i];
}

}  // namespace gridfold
