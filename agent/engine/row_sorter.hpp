// Sorts any number of rows under the memory cap.
#pragma once

#include "agent/engine/sorted_runs.hpp"

namespace gridfold::engine {

// `next` gives the first `wanted` rows in order, and perhaps more. Nothing is added once it has been called.
class RowSorter final : public BatchStream {
 public:
  RowSorter(std::span<const Type> types, std::vector<SortKey> order, MemoryBudget& budget,
            std::uint64_t wanted = UINT64_MAX)
      : held(empty_batch(types)),
        wanted_(wanted),
        charge_(budget),
        runs_(std::move(order), SortedRuns::Ties::anywhere, budget) {}

  // Append to it, then call keep_under_cap, which may empty it.
  Batch held;
  [[nodiscard]] Result<> keep_under_cap();

  [[nodiscard]] Result<> add(const Batch& rows);

  // Leaves only the wanted rows in `held`, in order.
  void trim();

  // Takes over what `other` has spilled.
  void absorb_runs(RowSorter& other) { runs_.absorb(other.runs_); }

  [[nodiscard]] Result<Batch> next() override;
  [[nodiscard]] std::uint64_t bytes() const { return charge_.bytes() + runs_.bytes(); }

 private:
  [[nodiscard]] std::vector<std::uint32_t> sorted() const { return sorted_rows(held, runs_.order(), wanted_); }
  [[nodiscard]] Result<> spill();

  std::uint64_t wanted_;
  MemoryCharge charge_;
  SortedRuns runs_;

  bool finishing_ = false;
  StreamPtr spilled_;
  std::vector<std::uint32_t> order_;
  RowNumbers unfinished_;  // The end of `order_`.
};

}  // namespace gridfold::engine
