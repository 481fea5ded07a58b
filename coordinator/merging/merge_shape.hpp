// The ways in which partials can meet.
#pragma once

#include <cstdint>
#include <string_view>

#include "schema/result.hpp"

namespace gridfold {

// These numbers cross the network: add at the end.
enum class MergeShape : std::uint8_t {
  automatic,    // Whichever of the others the cost model finds fastest.
  direct,       // Every partial goes to the owner.
  tree,         // Groups of partials meet at reducers, and those perhaps at one more.
  partitioned,  // Every partial is cut by key, and each reducer merges one share of the keys.
};

[[nodiscard]] std::string_view name_of(MergeShape shape);

// `automatic` for an empty name. Errc::usage, listing the shapes, for an unknown one.
[[nodiscard]] Result<MergeShape> find_merge_shape(std::string_view name);

}  // namespace gridfold
