// Keeps a store within its quota, by deleting the oldest splits of the tables that are set to yield.
#pragma once

#include "agent/store/vault.hpp"

namespace gridfold {

// The caller holds the write lock, and sweeps afterwards.
[[nodiscard]] Result<> evict_over_quota(Vault& vault, StoreFile& file);

}  // namespace gridfold
