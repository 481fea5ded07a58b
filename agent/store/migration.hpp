// From format 1 to format 2, in which a split's name is a cryptographic hash that covers its blobs.
#pragma once

#include "agent/store/store_file.hpp"

namespace gridfold {

// One durable commit, with one split or log in memory at a time. No blob of a split is written again, and a damaged
// split stays as it is. Nobody else uses the file meanwhile.
[[nodiscard]] Result<> migrate(StoreFile& file);

}  // namespace gridfold
