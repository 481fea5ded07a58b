#include "agent/programs/held_rows.hpp"

#include "agent/columns/spill_codec.hpp"
#include "agent/engine/columns.hpp"

namespace gridfold::programs {

Result<> HeldRows::add(Batch rows) {
  if (rows.rows() == 0) return {};
  charge_.set(charge_.bytes() + engine::heap_bytes(rows) + engine::heap_bytes(rows.columns));
  latest_.push_back(std::move(rows));
  if (!charge_.should_spill()) return {};
  for (const Batch& batch : std::exchange(latest_, {})) GRIDFOLD_TRY(spill_columns(batch.columns, *spool_));
  charge_.set(0);
  return {};
}

Result<> HeldRows::pour(const BatchSink& sink) const {
  for (std::uint64_t offset = 0; offset < spool_->size();) {
    GRIDFOLD_ASSIGN(std::vector<Column> columns, read_spilled(*spool_, offset));
    GRIDFOLD_TRY(sink({std::move(columns)}));
  }
  for (const Batch& batch : latest_) GRIDFOLD_TRY(sink(batch));
  return {};
}

}  // namespace gridfold::programs
