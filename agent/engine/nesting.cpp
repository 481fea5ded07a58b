// A grouping of groups, pushed down to the splits. The inner one's last key is a time, and the others name a series.
// A split holds a stretch of each of its series, so all but the first and the last of a series' inner groups are whole,
// and go straight to the outer grouping. Only those two edges travel as states.
// That holds unless another split has rows of the series in between, as when a meter moved away and back. So each edge
// also goes into a list of spans, from which the owner can tell; the job is then run again without this.
#include "agent/engine/composite.hpp"
#include "agent/engine/steps.hpp"

namespace gridfold::engine {
namespace {

// The keys of an edge, and then the time until which its split claims the series.
Selection span_list(const Grouping& inner) {
  Selection spans{.outputs = inner.keys, .order = leading_keys(inner.keys.size() + 1)};
  spans.outputs.push_back(inner.keys.back());
  return spans;
}

class NestingOperator final : public CompositeOperator {
 public:
  NestingOperator(const Step& inner, const Step& outer, const Zone& zone, MemoryBudget& budget)
      : CompositeOperator(0),
        inner_(std::get<Grouping>(inner.operation)),
        program_(inner.program),
        budget_(budget),
        series_keys_(leading_keys(inner_.keys.size() - 1)),
        span_list_(span_list(inner_)),
        outer_intake_(outer, zone),
        edges_(add_part(make_operator(inner, budget))),
        outer_(add_part(make_operator(outer, budget))),
        spans_(add_part(make_operator(span_list_, program_, budget))) {}

  Result<> consume(Evaluator& block, Mask mask) override {
    if (!of_split_) of_split_ = make_plain_grouping(inner_, program_, budget_);
    return of_split_->consume(block, mask);
  }

  Result<> end_split() override {
    const std::unique_ptr<PlainGrouping> groups = std::move(of_split_);
    return groups ? groups->pour([&](const Batch& rows) { return divide(rows, *groups); }) : Result<>();
  }

  // In the order of the spans, none may begin while its series is claimed.
  Result<> confirm() override {
    Batch claim;
    return spans_.pour([&](const Batch& spans) -> Result<> {
      const Column& times = spans.columns[series_keys_.size()];
      for (std::uint32_t row = 0; row < spans.rows(); ++row) {
        if (claim.rows() > 0 && compare_rows(claim, 0, spans, row, series_keys_) == 0 &&
            compare_cells(times, row, claim.columns.back(), 0) < 0) {
          return fail(Errc::bad_input, "splits overlap in a series, so its groups cannot be finished apart");
        }
        if (compare_cells(times, row, spans.columns.back(), row) < 0)
          claim = take_rows(spans, spans.columns.size(), {&row, 1});
      }
      return {};
    });
  }

  Result<Batch> next() override {
    if (!std::exchange(finishing_, true)) {
      GRIDFOLD_TRY(edges_.pour([&](const Batch& rows) { return outer_intake_.consume(BatchSource(rows), outer_); }));
    }
    return outer_.next();
  }

 private:
  // `rows` are the latest that `groups` gave.
  Result<> divide(const Batch& rows, const PlainGrouping& groups) {
    std::vector<std::uint32_t> edges;
    std::vector<std::uint32_t> claimed_until;
    Batch whole;
    for (std::uint32_t first = 0, last = 0; first < rows.rows(); first = ++last) {
      last = last_of_series(rows, first);
      const bool has_whole = last > first + 1;
      if (has_whole) append_rows(whole, rows, first + 1, last);
      edges.push_back(first);
      claimed_until.push_back(has_whole ? last : first);
      if (last == first) continue;
      edges.push_back(last);
      claimed_until.push_back(last);
    }
    Batch spans = take_rows(rows, inner_.keys.size(), edges);
    spans.columns.push_back(std::move(take_rows(rows, inner_.keys.size(), claimed_until).columns.back()));
    GRIDFOLD_TRY(spans_.merge(spans));
    GRIDFOLD_TRY(edges_.merge(groups.latest_states(edges)));
    return outer_intake_.consume(BatchSource(whole), outer_);
  }

  [[nodiscard]] std::uint32_t last_of_series(const Batch& rows, std::uint32_t first) const {
    std::uint32_t last = first;
    for (std::uint32_t step = kBatchRows; step > 0; step /= 2) {
      if (last + step < rows.rows() && compare_rows(rows, first, rows, last + step, series_keys_) == 0) last += step;
    }
    return last;
  }

  const Grouping& inner_;
  const Program& program_;
  MemoryBudget& budget_;
  std::vector<SortKey> series_keys_;
  Selection span_list_;
  Intake outer_intake_;
  Operator& edges_;
  Operator& outer_;
  Operator& spans_;
  std::unique_ptr<PlainGrouping> of_split_;
  bool finishing_ = false;
};

}  // namespace

std::unique_ptr<Operator> make_nesting(const Step& inner, const Step& outer, const Zone& zone, MemoryBudget& budget) {
  return std::make_unique<NestingOperator>(inner, outer, zone, budget);
}

}  // namespace gridfold::engine
