// One stage's use of the cache of partials: what it found there, and which new partials are worth keeping.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "agent/node/jobs/charged_fold.hpp"
#include "agent/node/jobs/partial_cache.hpp"

namespace gridfold {

// Threads share it. What it found stays with it, whatever the cache drops meanwhile.
class StageCache {
 public:
  // `splits` are those of the stage's snapshot. They and the cache outlive it.
  StageCache(PartialCache& cache, const PartialCache::PlanKey& key, std::shared_ptr<const Stage> stage,
             std::span<const SplitSize> splits);

  [[nodiscard]] bool has(std::size_t index) const { return found_[index] != nullptr; }

  // Each adds one split's part to `output`: the first from the cache, and the second from the split.
  [[nodiscard]] Result<> add_found(std::size_t index, ChargedFold& output) const;
  [[nodiscard]] Result<> map_and_keep(std::size_t index, const Split& split, ChargedFold& output);

 private:
  PartialCache& cache_;
  const PartialCache::PlanKey key_;
  const std::shared_ptr<const Stage> stage_;
  const std::span<const SplitSize> splits_;
  const std::vector<PartialCache::PartialPtr> found_;
  std::atomic<std::int32_t> tries_left_;  // Each partial that is kept earns one, and each that is too large costs one.
};

}  // namespace gridfold
