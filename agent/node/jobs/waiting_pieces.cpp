#include "agent/node/jobs/waiting_pieces.hpp"

#include "agent/columns/spill_codec.hpp"

namespace gridfold {

WaitingPiece WaitingPieces::keep(Bytes piece) {
  const std::size_t size = piece.size();
  if (*held_bytes_ + size <= budget_.cap() / 16) {
    *held_bytes_ += size;
    const std::shared_ptr<Bytes> held(new Bytes(std::move(piece)), [size, total = held_bytes_](const Bytes* bytes) {
      *total -= size;
      delete bytes;
    });
    return [held] { return std::move(*held); };
  }
  std::shared_ptr<Overflow> overflow = overflow_.lock();
  if (!overflow) {
    overflow_ = overflow = std::make_shared<Overflow>();
    overflow->spool = budget_.make_spool();
  }
  const std::scoped_lock writing(overflow->mutex);
  const std::uint64_t offset = overflow->spool->size();
  const Result<> written = spill_bytes(piece, *overflow->spool);
  return [=]() -> Result<Bytes> {
    GRIDFOLD_TRY(written);
    const std::scoped_lock reading(overflow->mutex);
    std::uint64_t at = offset;
    return read_spilled_bytes(*overflow->spool, at);
  };
}

}  // namespace gridfold
