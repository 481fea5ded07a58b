#include "agent/engine/piece.hpp"

#include "agent/columns/reader.hpp"
#include "agent/engine/columns.hpp"
#include "schema/limits.hpp"
#include "schema/plan_generated.h"
#include "schema/wire.hpp"

namespace gridfold::engine {
namespace {

constexpr std::uint64_t kMaxPieceValues = 1U << 21;  // Bounds what a few bytes from a peer can make a node decode.

bool is_small(std::uint64_t rows, std::uint64_t columns, std::uint64_t text_bytes) {
  return rows * columns <= kMaxPieceValues && text_bytes <= kMaxInflatedBytes;
}

// Empty where the batch is too large for one piece.
Bytes encode_piece(const Batch& batch) {
  std::uint64_t text_bytes = 0;
  for (const Column& column : batch.columns) text_bytes += column.dictionary.bytes.size();
  if (!is_small(batch.rows(), batch.columns.size(), text_bytes)) return {};
  wire::PieceT piece;
  for (const Column& column : batch.columns) piece.columns.push_back({{}, encode_column(column)});
  Bytes bytes = pack(piece);
  return bytes.size() <= kMaxPieceBytes ? bytes : Bytes();
}

}  // namespace

Result<> encode_pieces(const Batch& batch, const PieceSink& sink) {
  if (Bytes piece = encode_piece(batch); !piece.empty()) return sink(std::move(piece));
  if (batch.rows() == 1) return fail(Errc::limit, "one row of the result is larger than {} bytes", kMaxPieceBytes);
  const std::vector<std::uint32_t> rows = first_numbers(batch.rows());
  GRIDFOLD_TRY(encode_pieces(take_rows(batch, batch.columns.size(), std::span(rows).first(rows.size() / 2)), sink));
  return encode_pieces(take_rows(batch, batch.columns.size(), std::span(rows).subspan(rows.size() / 2)), sink);
}

Result<Batch> decode_piece(ByteView piece, std::span<const Type> types) {
  const auto misfit = [] { return fail(Errc::corrupt, "a partial result does not fit its query"); };
  GRIDFOLD_ASSIGN(const auto* read, verified<wire::Piece>(piece, "a partial result"));
  if (read->columns() == nullptr || read->columns()->size() != types.size()) return misfit();
  Batch batch;
  std::uint64_t text_bytes = 0;
  for (const wire::PieceColumn* column : *read->columns()) {
    if (column->blob() == nullptr) return misfit();
    GRIDFOLD_ASSIGN(auto reader, ColumnReader::open({column->blob()->data(), column->blob()->size()}));
    text_bytes += reader.text_bytes();
    const bool same_length = batch.columns.empty() || reader.rows() == batch.rows();
    if (reader.type() != types[batch.columns.size()] || !same_length) return misfit();
    if (!is_small(reader.rows(), types.size(), text_bytes)) return misfit();
    GRIDFOLD_ASSIGN(batch.columns.emplace_back(), std::move(reader).read_all());
  }
  return batch;
}

}  // namespace gridfold::engine
