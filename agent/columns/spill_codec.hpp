// Columns in a sort's temporary file. They are read once, so this packs to whole bytes and searches for nothing, where
// the stored encoding would double the time that an import spends encoding.
#pragma once

#include <span>
#include <vector>

#include "agent/columns/column.hpp"
#include "agent/columns/spool.hpp"
#include "schema/units.hpp"

namespace gridfold {

// Reading checks a checksum, and moves `offset` on to what was appended next.
[[nodiscard]] Result<> spill_bytes(ByteView bytes, Spool& spool);
[[nodiscard]] Result<Bytes> read_spilled_bytes(const Spool& spool, std::uint64_t& offset);

// Appends a block: one or more columns, none of them empty.
[[nodiscard]] Result<> spill_columns(std::span<const Column> columns, Spool& spool);

// The first `most` columns of the block at `offset`, read likewise.
[[nodiscard]] Result<std::vector<Column>> read_spilled(const Spool& spool, std::uint64_t& offset,
                                                       std::size_t most = SIZE_MAX);

}  // namespace gridfold
