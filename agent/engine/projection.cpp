#include "agent/engine/projection.hpp"

namespace gridfold::engine {

Result<Batch> Projection::next() {
  while (true) {
    if (next_row_ >= batch_.rows()) {
      GRIDFOLD_ASSIGN(batch_, input_->next());
      next_row_ = 0;
      if (batch_.rows() == 0) return Batch();
    }
    Result<Batch> rows = projector_.project(source_, std::exchange(next_row_, next_row_ + kBlockRows));
    if (!rows || rows->rows() > 0) return rows;
  }
}

Result<Batch> BlockProjector::project(const Source& source, std::uint32_t first_row) {
  evaluator_.start_block(source, first_row);
  GRIDFOLD_ASSIGN(const std::optional<Mask> mask, evaluator_.filter(step_.filters, nullptr, mask_));
  if (!mask) return Batch();
  std::array<std::uint32_t, kBlockRows> room;
  const RowNumbers rows = rows_of(*mask, evaluator_.rows(), room);
  Batch out;
  for (const ExpressionId id : outputs_) {
    GRIDFOLD_ASSIGN(const Vector* values, evaluator_.evaluate(id, *mask));
    append_values(out.columns.emplace_back(Column{.type = values->type}), *values, rows, scratch_);
  }
  return out;
}

}  // namespace gridfold::engine
