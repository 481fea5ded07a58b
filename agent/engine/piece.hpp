// Batches as the pieces of a partial, encoded as splits are.
#pragma once

#include <span>

#include "agent/engine/fold.hpp"

namespace gridfold::engine {

// `batch` has from 1 to kMaxSplitRows rows, and is cut up where one piece would be too large.
[[nodiscard]] Result<> encode_pieces(const Batch& batch, const PieceSink& sink);

// Errc::corrupt unless `piece` holds equally long columns of exactly these types.
[[nodiscard]] Result<Batch> decode_piece(ByteView piece, std::span<const Type> types);

}  // namespace gridfold::engine
