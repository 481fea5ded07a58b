// Rows that did not fit in memory: sorted runs on disk, and their merge. Every operator that spills does it here.
#pragma once

#include <vector>

#include "agent/engine/batch_stream.hpp"
#include "agent/engine/memory_budget.hpp"
#include "agent/engine/sort.hpp"

namespace gridfold::engine {

class SortedRuns {
 public:
  // Where ties are `together`, the merge never parts them between two batches; they should then be few.
  enum class Ties : std::uint8_t { anywhere, together };

  SortedRuns(std::vector<SortKey> order, Ties ties, MemoryBudget& budget)
      : order_(std::move(order)), ties_(ties), budget_(budget) {}

  [[nodiscard]] bool empty() const { return runs_.empty(); }
  [[nodiscard]] std::span<const SortKey> order() const { return order_; }

  // What the rows would take in memory.
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

  // Adds those rows of `batch`, which are then in order. They continue the last run if they can.
  [[nodiscard]] Result<> add(const Batch& batch, RowNumbers rows);

  void absorb(SortedRuns& other);

  // All the rows in order. It leaves none here.
  [[nodiscard]] Result<StreamPtr> merge();

 private:
  struct Run {
    std::shared_ptr<Spool> spool;
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    std::uint64_t block_bytes = 0;  // Of its largest block, decoded.
  };
  class Merge;

  [[nodiscard]] std::vector<Run> take_mergeable();

  std::vector<SortKey> order_;
  Ties ties_;
  MemoryBudget& budget_;
  std::shared_ptr<Spool> spool_;
  std::vector<Run> runs_;
  Batch last_row_;  // Of the last run, while that may go on.
  std::uint64_t bytes_ = 0;
};

}  // namespace gridfold::engine
