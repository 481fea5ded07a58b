// A partial's pieces by their keys, for merges that go through reducers. A key hashes alike on every machine.
#pragma once

#include <span>
#include <vector>

#include "agent/engine/fold.hpp"
#include "schema/partial_keys.hpp"

namespace gridfold::engine {

// Of each row's first `key_columns`.
[[nodiscard]] std::vector<std::uint64_t> hash_keys(const Batch& batch, std::size_t key_columns);

// Empty where the shape has no key.
[[nodiscard]] Result<KeySample> sample_keys(std::span<const Bytes> pieces, const PartialShape& shape);

// For each of `shares`, pieces with the rows whose keys fall in its parts.
[[nodiscard]] Result<std::vector<std::vector<Bytes>>> share_out(std::span<const Bytes> pieces,
                                                                const PartialShape& shape,
                                                                std::span<const PartSet> shares);

}  // namespace gridfold::engine
