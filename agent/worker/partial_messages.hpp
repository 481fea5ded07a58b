// Turns an effect::Send and its pieces into messages, for whatever carries out a worker's effects.
#pragma once

#include <vector>

#include "agent/worker/effects.hpp"

namespace gridfold {

// The messages to `send.targets[target]`: one for each piece and at least one, the last with the coverage.
[[nodiscard]] std::vector<wire::PartialT> partial_messages(const effect::Send& send, std::size_t target,
                                                           std::vector<Bytes> pieces);

}  // namespace gridfold
