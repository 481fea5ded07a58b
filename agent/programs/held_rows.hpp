// Rows that wait for a program to succeed, or to be fed to it again. What the memory cap has no room for is on disk.
#pragma once

#include <vector>

#include "agent/engine/fold.hpp"
#include "agent/engine/memory_budget.hpp"

namespace gridfold::programs {

class HeldRows {
 public:
  explicit HeldRows(MemoryBudget& budget) : charge_(budget), spool_(budget.make_spool()) {}

  [[nodiscard]] Result<> add(Batch rows);

  // Gives the batches as they came, and keeps them.
  [[nodiscard]] Result<> pour(const BatchSink& sink) const;

 private:
  MemoryCharge charge_;
  std::shared_ptr<Spool> spool_;
  std::vector<Batch> latest_;
};

}  // namespace gridfold::programs
