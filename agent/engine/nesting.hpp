// Pushes a step over series, and the grouping or selection after it, down to the splits.
// A split holds a stretch of each of its series. What lies well within a stretch is whole: it can be finished there,
// and goes straight to the outer step. Only the edges of stretches travel, to be finished on the owner.
// That holds unless another split has rows of the series in between, as when a meter moved away and back. So stretches
// also go into a list of spans, from which the owner can tell; the job is then run again without this.
#pragma once

#include "agent/engine/composite.hpp"
#include "agent/engine/steps.hpp"

namespace gridfold::engine {

class Nesting : public CompositeOperator {
 public:
  [[nodiscard]] Result<> confirm() final;
  [[nodiscard]] Result<Batch> next() final;

 protected:
  // `columns` are those of the series' keys and then of the time, in batches of the first step's `outputs`.
  Nesting(const Plan& plan, std::span<const ExpressionId> outputs, std::vector<std::uint32_t> columns, const Zone& zone,
          MemoryBudget& budget);

  // Hands the edges, all of which have come, to `add_whole`.
  [[nodiscard]] virtual Result<> finish_edges() = 0;

  [[nodiscard]] Result<> add_whole(const Batch& rows) { return intake_.consume(BatchSource(rows), outer_); }

  // Each claims its series from the time of a row of `firsts` until that of the row of `lasts` beside it, and
  // that time too where the spans are `closed`.
  [[nodiscard]] Result<> add_spans(const Batch& rows, RowNumbers firsts, RowNumbers lasts, bool closed = false);

  // `rows` are in order of series.
  [[nodiscard]] std::uint32_t last_of_series(const Batch& rows, std::uint32_t first) const;

 private:
  [[nodiscard]] Result<> check_first_claim(const Batch& spans);

  std::vector<std::uint32_t> columns_;
  std::vector<SortKey> series_keys_;
  Selection span_list_;
  Intake intake_;
  Operator& outer_;
  Operator& spans_;
  Batch first_claim_;
  bool finishing_ = false;
};

// Each is of the steps that a nested plan runs on the nodes.
[[nodiscard]] std::unique_ptr<Operator> make_nested_groups(const Plan& plan, const Zone& zone, MemoryBudget& budget);
[[nodiscard]] std::unique_ptr<Operator> make_nested_windows(const Plan& plan, const Zone& zone, MemoryBudget& budget);

}  // namespace gridfold::engine
