#include "schema/partial_keys.hpp"

#include <algorithm>

namespace gridfold {

void KeySample::add(std::uint32_t hash) {
  if (smallest_.size() == kSize && hash >= smallest_.back()) return;
  const auto place = std::ranges::lower_bound(smallest_, hash);
  if (place != smallest_.end() && *place == hash) return;
  smallest_.insert(place, hash);
  if (smallest_.size() > kSize) smallest_.pop_back();
}

void KeySample::add(const std::vector<std::uint32_t>& hashes) {
  for (const std::uint32_t hash : hashes) add(hash);
}

double KeySample::distinct_keys() const {
  if (smallest_.size() < kSize) return static_cast<double>(smallest_.size());
  return (kSize - 1) * 0x1p32 / smallest_.back();
}

}  // namespace gridfold
