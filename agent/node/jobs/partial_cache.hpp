// The partials of single splits under recent plans, in a bounded part of the memory cap. Safe to use from any thread.
// A partial is found by a hash of all that it was computed from, so none can be stale and nothing invalidates one.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "agent/engine/memory_budget.hpp"
#include "agent/store/store.hpp"

namespace gridfold {

// 4 MB under the default cap: the hourly means of 20 feeders over 20 million readings take about half of that.
inline constexpr std::uint64_t kCapPerCachedBytes = 16;

class PartialCache {
 public:
  using PlanKey = std::array<std::uint8_t, 32>;
  [[nodiscard]] static PlanKey key_of(std::string_view kind, ByteView plan, std::string_view context);

  struct Partial {
    std::vector<Bytes> pieces;
    MemoryCharge charge;
  };
  using PartialPtr = std::shared_ptr<const Partial>;

  explicit PartialCache(MemoryBudget& budget) : budget_(budget) {}

  [[nodiscard]] MemoryBudget& budget() const { return budget_; }

  // For each of `splits` its partial, or null. Those of the plan's other splits, which the table has lost, are dropped.
  [[nodiscard]] std::vector<PartialPtr> find(const PlanKey& key, std::span<const SplitSize> splits);

  // Makes room by dropping the plans that were used longest ago. False where this plan alone fills the cache: were it
  // to push out its own partials, a scan would never find one.
  [[nodiscard]] bool keep(const PlanKey& key, const SplitName& split, std::vector<Bytes> pieces);

 private:
  struct PlanPartials {
    std::map<SplitName, PartialPtr> by_split;
    std::uint64_t bytes = 0;
    std::uint64_t last_use = 0;
  };

  MemoryBudget& budget_;
  std::mutex mutex_;
  std::map<PlanKey, PlanPartials> plans_;  // None is empty.
  std::uint64_t bytes_ = 0;
  std::uint64_t uses_ = 0;
};

}  // namespace gridfold
