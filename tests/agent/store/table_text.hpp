// Reads a store's tables back, for tests to compare.
#pragma once

#include <string>
#include <vector>

#include "agent/store/store.hpp"

namespace gridfold::test {

// Every split, decoded. A column that a split lacks is all NULL.
[[nodiscard]] std::vector<Batch> batches_of(const Snapshot& snapshot);

// The rows as sorted lines such as "2024-01-01T00:00:00Z|m1|0.5|NULL".
[[nodiscard]] std::vector<std::string> lines_of(const Snapshot& snapshot);

// Of every column but `node`.
[[nodiscard]] Scan scan_of(const Store& store, const std::string& table);

// The columns as "ts meter:VARCHAR ...", where DOUBLE goes without saying, then each row on a line. Empty for no table.
[[nodiscard]] std::string table_text(Store& store, const std::string& table);

}  // namespace gridfold::test
