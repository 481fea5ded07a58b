// Lists the splits that a scan needs, and reads their columns for as long as the list is held.
#pragma once

#include <memory>

#include "agent/store/store.hpp"

namespace gridfold {

[[nodiscard]] Result<std::shared_ptr<const Snapshot>> pin_snapshot(Vault& vault, const Scan& scan);

}  // namespace gridfold
