#include "agent/engine/piece_keys.hpp"

#include <xxhash.h>

#include "agent/engine/columns.hpp"
#include "agent/engine/piece.hpp"

namespace gridfold::engine {

std::uint64_t hash_cell(const Column& column, std::size_t row, std::uint64_t seed) {
  if (column.is_null(row)) return XXH3_64bits_withSeed(nullptr, 0, ~seed);
  if (column.type == Type::text) return XXH3_64bits_withSeed(column.text(row).data(), column.text(row).size(), seed);
  if (column.type == Type::real) return XXH3_64bits_withSeed(&column.reals[row], sizeof(double), seed);
  return XXH3_64bits_withSeed(&column.integers[row], sizeof(std::int64_t), seed);
}

std::vector<std::uint64_t> hash_rows(const Batch& batch, std::span<const std::uint32_t> columns) {
  std::vector<std::uint64_t> hashes(batch.rows());
  for (const std::uint32_t index : columns) {
    for (std::size_t row = 0; row < hashes.size(); ++row)
      hashes[row] = hash_cell(batch.columns[index], row, hashes[row]);
  }
  return hashes;
}

Result<KeySample> sample_keys(std::span<const Bytes> pieces, const PartialShape& shape) {
  KeySample sample;
  if (shape.key_columns == 0) return sample;
  for (const Bytes& piece : pieces) {
    GRIDFOLD_ASSIGN(const Batch batch, decode_piece(piece, shape.types));
    for (const std::uint64_t hash : hash_rows(batch, first_numbers(shape.key_columns)))
      sample.add(static_cast<std::uint32_t>(hash >> 32));
  }
  return sample;
}

Result<std::vector<std::vector<Bytes>>> share_out(std::span<const Bytes> pieces, const PartialShape& shape,
                                                  std::span<const PartSet> shares) {
  std::vector<std::vector<Bytes>> shared(shares.size());
  for (const Bytes& piece : pieces) {
    GRIDFOLD_ASSIGN(const Batch batch, decode_piece(piece, shape.types));
    const std::vector<std::uint64_t> hashes = hash_rows(batch, first_numbers(shape.key_columns));
    for (std::size_t share = 0; share < shares.size(); ++share) {
      std::vector<std::uint32_t> rows;
      for (std::uint32_t row = 0; row < hashes.size(); ++row) {
        if ((shares[share] >> hashes[row] % kKeyParts & 1) != 0) rows.push_back(row);
      }
      if (rows.empty()) continue;
      GRIDFOLD_TRY(encode_pieces(take_rows(batch, batch.columns.size(), rows), append_to(shared[share])));
    }
  }
  return shared;
}

}  // namespace gridfold::engine
