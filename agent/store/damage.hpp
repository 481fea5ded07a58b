// Names a damaged split to its owner.
#pragma once

#include <string_view>

#include "agent/store/store.hpp"

namespace gridfold {

[[nodiscard]] Damage describe_damage(std::string_view node, const TableSchema& table, const SplitEntry& split);

}  // namespace gridfold
