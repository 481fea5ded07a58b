#include "agent/node/jobs/partial_cache.hpp"

#include <sodium.h>

#include <algorithm>

namespace gridfold {
namespace {

constexpr std::uint64_t kCacheEntryOverheadBytes =
    400;  // Its nodes in the maps, and those of a plan that has no other.

}  // namespace

PartialCache::PlanKey PartialCache::key_of(std::string_view kind, ByteView plan, std::string_view context) {
  const std::string head = fmt::format("{} {} {}", kind, context.size(), context);
  Bytes all(head.begin(), head.end());
  all.insert(all.end(), plan.begin(), plan.end());
  PlanKey key;
  crypto_generichash(key.data(), key.size(), all.data(), all.size(), nullptr, 0);
  return key;
}

std::vector<PartialCache::PartialPtr> PartialCache::find(const PlanKey& key, std::span<const SplitSize> splits) {
  std::vector<PartialPtr> found(splits.size());
  const std::scoped_lock lock(mutex_);
  const auto before = plans_.extract(key);
  if (before.empty()) return found;
  PlanPartials current{.last_use = ++uses_};
  for (std::size_t i = 0; i < splits.size(); ++i) {
    const auto entry = before.mapped().by_split.find(splits[i].name);
    if (entry == before.mapped().by_split.end()) continue;
    found[i] = entry->second;
    if (current.by_split.insert(*entry).second) current.bytes += found[i]->charge.bytes();
  }
  bytes_ -= before.mapped().bytes - current.bytes;
  if (!current.by_split.empty()) plans_.emplace(key, std::move(current));
  return found;
}

bool PartialCache::keep(const PlanKey& key, const SplitName& split, std::vector<Bytes> pieces) {
  std::uint64_t bytes = kCacheEntryOverheadBytes;
  for (const Bytes& piece : pieces) bytes += piece.capacity() + sizeof(Bytes);
  const std::uint64_t most = budget_.cap() / kCapPerCachedBytes;

  const std::scoped_lock lock(mutex_);
  const auto known = plans_.find(key);
  if (known != plans_.end() && known->second.by_split.contains(split)) return true;
  if (bytes + (known != plans_.end() ? known->second.bytes : 0) > most) return false;
  PlanPartials& plan = plans_[key];
  plan.by_split.emplace(split,
                        std::make_shared<const Partial>(Partial{std::move(pieces), MemoryCharge(budget_, bytes)}));
  plan.bytes += bytes;
  plan.last_use = ++uses_;
  for (bytes_ += bytes; bytes_ > most;) {
    const auto oldest = std::ranges::min_element(plans_, {}, [](const auto& entry) { return entry.second.last_use; });
    bytes_ -= oldest->second.bytes;
    plans_.erase(oldest);
  }
  return true;
}

}  // namespace gridfold
