// A partial's pieces by their keys, for merges that go through reducers. A key hashes alike on every machine.
#pragma once

#include <span>
#include <vector>

#include "agent/engine/fold.hpp"
#include "schema/partial_keys.hpp"

namespace gridfold::engine {

// Standing jobs store sums of these, so it never changes.
[[nodiscard]] std::uint64_t hash_cell(const Column& column, std::size_t row, std::uint64_t seed);

// Of those columns of each row, and the same on every node.
[[nodiscard]] std::vector<std::uint64_t> hash_rows(const Batch& batch, std::span<const std::uint32_t> columns);

// Empty where the shape has no key.
[[nodiscard]] Result<KeySample> sample_keys(std::span<const Bytes> pieces, const PartialShape& shape);

// For each of `shares`, pieces with the rows whose keys fall in its parts.
[[nodiscard]] Result<std::vector<std::vector<Bytes>>> share_out(std::span<const Bytes> pieces,
                                                                const PartialShape& shape,
                                                                std::span<const PartSet> shares);

}  // namespace gridfold::engine
