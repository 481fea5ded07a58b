// Columns to bytes and back, without loss. Splits, the tail and partials all use this one encoding.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "agent/columns/column.hpp"
#include "schema/result.hpp"
#include "schema/units.hpp"

namespace gridfold {

// One FlatBuffers blob. `column` has at most kMaxSplitRows rows. Equal columns give equal bytes on every architecture
// (text that is long enough to be compressed, with the same release of zstd).
[[nodiscard]] Bytes encode_column(const Column& column);

// A text column of `rows` equal values, in time that does not depend on `rows`.
[[nodiscard]] Bytes encode_constant(std::string_view text, std::uint32_t rows);

// Fails with Errc::corrupt on bytes that are no column, and never reads outside `blob`.
[[nodiscard]] Result<Column> decode_column(ByteView blob);

// The columns of one split that a stage reads, in the order of its Scan and still encoded.
// An empty blob is a column that the split lacks: it reads as NULL.
struct Split {
  std::uint32_t rows = 0;
  std::vector<Bytes> columns;
};

}  // namespace gridfold
