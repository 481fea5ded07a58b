// Which readings a node holds of a table, in two numbers.
#pragma once

#include <cstdint>
#include <map>

#include "schema/ids.hpp"

namespace gridfold {

// Within one lineage readings are only added, and `readings` counts the commits that added or replaced any.
struct TableVersion {
  std::uint64_t lineage = 0;  // Random, and new after a deletion or a restart; 0 where the node lacks the table.
  std::uint64_t readings = 0;

  [[nodiscard]] bool is_held() const { return lineage != 0; }

  // Every reading of `earlier` is certainly here too.
  [[nodiscard]] bool includes(const TableVersion& earlier) const {
    return !earlier.is_held() || (lineage == earlier.lineage && readings >= earlier.readings);
  }
};

using TableVersions = std::map<NodeId, TableVersion>;

}  // namespace gridfold
