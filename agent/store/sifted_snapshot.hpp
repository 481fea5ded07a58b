// A table as it would be after some deletions, for a copy that must itself stay as its origin signed it.
#pragma once

#include <memory>
#include <vector>

#include "agent/store/store.hpp"
#include "schema/deletion.hpp"

namespace gridfold {

// As Store::pin, but it reads the key and the times of every split first. A split that loses rows gets another name.
[[nodiscard]] Result<std::shared_ptr<const Snapshot>> pin_sifted(Store& store, const Scan& scan,
                                                                 std::vector<Deletion> deletions);

// A split with only the rows that `kept` lists: its size, under another name if any go, and its first `columns`.
[[nodiscard]] SplitSize size_with_rows(SplitSize size, std::span<const std::uint32_t> kept);
[[nodiscard]] Result<> keep_rows(Split& split, std::size_t columns, std::span<const std::uint32_t> kept);

}  // namespace gridfold
