#include "agent/worker/partial_messages.hpp"

namespace gridfold {

std::vector<wire::PartialT> partial_messages(const effect::Send& send, std::size_t target, std::vector<Bytes> pieces) {
  if (pieces.empty()) pieces.emplace_back();
  std::vector<wire::PartialT> messages;
  messages.reserve(pieces.size());
  for (Bytes& piece : pieces) {
    messages.push_back({.wave = send.head.wave,
                        .merged = send.head.merged,
                        .stream = send.head.stream,
                        .sequence = send.head.sequence + static_cast<std::uint32_t>(messages.size()),
                        .piece = std::move(piece)});
  }
  messages.back().coverages = send.head.coverages;
  for (wire::CoverageT& coverage : messages.back().coverages) {
    coverage.parts &= send.targets[target].parts();
    if (target > 0) coverage.network_bytes = 0;
  }
  return messages;
}

}  // namespace gridfold
