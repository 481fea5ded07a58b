#include "agent/copies/copy_port.hpp"

#include <xxhash.h>

#include <algorithm>

namespace gridfold::copies {

std::vector<SplitName> split_names(ByteView joined) {
  std::vector<SplitName> names(joined.size() / sizeof(SplitName));
  for (SplitName& name : names) {
    std::ranges::copy(joined.first(name.size()), name.begin());
    joined = joined.subspan(name.size());
  }
  return names;
}

std::uint64_t digest_of(const Edition& edition, std::uint64_t last_deletion) {
  if (edition.schema.empty()) return 0;
  std::uint64_t digest = XXH3_64bits_withSeed(edition.schema.data(), edition.schema.size(), last_deletion);
  for (const SplitName& name : edition.splits) digest += XXH3_64bits(name.data(), name.size());
  return digest | 1U;
}

}  // namespace gridfold::copies
