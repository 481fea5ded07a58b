#include "agent/engine/row_sorter.hpp"

namespace gridfold::engine {

Result<> RowSorter::keep_under_cap() {
  charge_.set(heap_bytes(held) + held.rows() * kSortBytesPerRow);
  return charge_.should_spill() ? spill() : Result<>();
}

Result<> RowSorter::add(const Batch& rows) {
  append_rows(held, rows, 0, rows.rows());
  return keep_under_cap();
}

void RowSorter::trim() { held = take_rows(held, held.columns.size(), sorted()); }

Result<> RowSorter::spill() {
  GRIDFOLD_TRY(runs_.add(held, sorted()));
  held = empty_batch(types_of(held));
  charge_.set(0);
  return {};
}

Result<Batch> RowSorter::next() {
  if (!std::exchange(finishing_, true)) {
    if (!runs_.empty()) {
      GRIDFOLD_TRY(spill());
      GRIDFOLD_ASSIGN(spilled_, runs_.merge());
    }
    unfinished_ = order_ = sorted();
  }
  if (spilled_) return spilled_->next();
  return take_rows(held, held.columns.size(), take_fitting(held, unfinished_, kBatchBytes));
}

}  // namespace gridfold::engine
