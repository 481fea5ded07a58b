#include "coordinator/merging/merge_shape.hpp"

#include <algorithm>
#include <array>

#include "schema/ids.hpp"
#include "schema/text.hpp"

namespace gridfold {
namespace {

constexpr std::array<std::string_view, 4> kNames{"auto", "direct", "tree", "partitioned"};

}  // namespace

std::string_view name_of(MergeShape shape) { return raw(shape) < kNames.size() ? kNames[raw(shape)] : "unknown"; }

Result<MergeShape> find_merge_shape(std::string_view name) {
  if (name.empty()) return MergeShape::automatic;
  const auto* found = std::ranges::find(kNames, name);
  if (found != kNames.end()) return static_cast<MergeShape>(found - kNames.begin());
  const std::vector<std::string> names(kNames.begin(), kNames.end());
  return fail(Errc::usage, "there is no merge {}; {}", name, suggest(name, names, "merges"));
}

}  // namespace gridfold
