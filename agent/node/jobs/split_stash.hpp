// Splits that are read again and again: in memory as far as the cap allows, and the rest on disk.
#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "agent/columns/codec.hpp"
#include "agent/engine/memory_budget.hpp"

namespace gridfold {

// Safe to use from any thread.
class SplitStash {
 public:
  explicit SplitStash(MemoryBudget& budget) : charge_(budget) {}

  // Gives the split's place. They count from 0.
  [[nodiscard]] Result<std::size_t> put(Split split);
  [[nodiscard]] Result<Split> get(std::size_t place) const;

 private:
  struct Entry {
    Split split;                          // With empty columns where it is on disk,
    std::optional<std::uint64_t> offset;  // from here on.
  };

  mutable std::mutex mutex_;
  MemoryCharge charge_;
  std::shared_ptr<Spool> spool_ = charge_.budget().make_spool();
  std::vector<Entry> entries_;
};

}  // namespace gridfold
