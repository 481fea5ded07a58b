// Max-min fair rates for flows that share links.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

namespace gridfold::lab {

// What a flow crosses: the sender's uplink, the receiver's downlink, and the pair's own link.
using Links = std::array<std::size_t, 3>;

struct Share {
  double rate = 0;
  std::size_t bottleneck = 0;  // A link that is full, and on which no flow is faster.
};

// One share for each of `flows`.
[[nodiscard]] std::vector<Share> share_fairly(std::span<const Links> flows,
                                              const std::function<double(std::size_t link)>& capacity);

}  // namespace gridfold::lab
