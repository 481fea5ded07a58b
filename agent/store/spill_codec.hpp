// Columns to bytes for a sort's temporary file. They are read once, so this packs to whole bytes and searches for
// nothing, where the stored encoding would double the time that an import spends encoding.
#pragma once

#include "agent/columns/column.hpp"
#include "schema/result.hpp"
#include "schema/units.hpp"

namespace gridfold {

// `column` is not empty.
[[nodiscard]] Bytes encode_spilled(const Column& column);

// `bytes` are exactly what encode_spilled gave in this process.
[[nodiscard]] Result<Column> decode_spilled(ByteView bytes);

}  // namespace gridfold
