#include "agent/node/jobs/outgoing_pieces.hpp"

#include "agent/columns/spill_codec.hpp"

namespace gridfold {
namespace {

constexpr std::uint64_t kCapPerOutgoingBytes = 5;  // As much as any one part of a job holds before it spills.

// Read from disk once the last have arrived: enough to keep a link busy, and little for the event loop to wait for.
constexpr std::uint64_t kOutgoingStepBytes = 2 * kMegabyte;

}  // namespace

OutgoingPieces::OutgoingPieces(std::vector<Bytes> few) : held_(std::move(few)) {
  for (const Bytes& piece : held_) bytes_ += piece.size();
}

OutgoingPieces::OutgoingPieces(const MemoryBudget& budget, std::size_t shares)
    : room_(budget.cap() / kCapPerOutgoingBytes / shares), spool_(budget.make_spool()) {}

Result<> OutgoingPieces::add(Bytes piece) {
  bytes_ += piece.size();
  if (bytes_ > room_) return spill_bytes(piece, *spool_);
  held_.push_back(std::move(piece));
  return {};
}

Result<> OutgoingPieces::pour(const std::function<Result<>(const Bytes& piece)>& sink) const {
  for (const Bytes& piece : held_) GRIDFOLD_TRY(sink(piece));
  for (std::uint64_t offset = taken_; offset < spooled_bytes();) {
    GRIDFOLD_ASSIGN(const Bytes piece, read_spilled_bytes(*spool_, offset));
    GRIDFOLD_TRY(sink(piece));
  }
  return {};
}

Result<std::vector<Bytes>> OutgoingPieces::take_some() {
  if (!held_.empty()) return std::exchange(held_, {});
  std::vector<Bytes> pieces;
  for (const std::uint64_t from = taken_; !empty() && taken_ - from <= std::min(room_, kOutgoingStepBytes);) {
    GRIDFOLD_ASSIGN(pieces.emplace_back(), read_spilled_bytes(*spool_, taken_));
  }
  return pieces;
}

}  // namespace gridfold
