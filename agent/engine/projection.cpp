#include "agent/engine/projection.hpp"

namespace gridfold::engine {

Result<Batch> Projection::next() {
  std::optional<Mask> mask;
  while (!mask) {
    if (next_row_ >= batch_.rows()) {
      GRIDFOLD_ASSIGN(batch_, input_->next());
      next_row_ = 0;
      if (batch_.rows() == 0) return Batch();
    }
    evaluator_.start_block(source_, std::exchange(next_row_, next_row_ + kBlockRows));
    GRIDFOLD_ASSIGN(mask, evaluator_.filter(step_.filters, nullptr, mask_));
  }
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
