// Windows that reach only so many rows, pushed down. The edges are that many rows at each end of a stretch. As many
// again travel with them, only for their windows to read.
#include <algorithm>
#include <deque>

#include "agent/engine/nesting.hpp"

namespace gridfold::engine {
namespace {

// Rows get a further column, the mark, which is NULL where their own values are not wanted.
Selection marked_rows(Selection sort, std::uint32_t time_column) {
  sort.outputs.push_back(sort.outputs[time_column]);
  return sort;
}

std::vector<std::uint32_t> series_columns(const Selection& sort, const Windowing& windowing) {
  std::vector<std::uint32_t> columns(windowing.partition.size() + 1);
  for (std::size_t i = 0; i < columns.size(); ++i) columns[i] = sort.order[i].output;
  return columns;
}

class NestedWindows final : public Nesting {
 public:
  NestedWindows(const Plan& plan, const Selection& sort, const Windowing& windowing, const Zone& zone,
                MemoryBudget& budget)
      : Nesting(plan, sort.outputs, series_columns(sort, windowing), zone, budget),
        plan_(plan),
        windowing_(windowing),
        surroundings_{zone, budget},
        reach_(bounded_reach(windowing, plan.steps[1].program).value_or(1)),
        edge_list_(marked_rows(sort, sort.order[windowing.partition.size()].output)),
        edges_(add_part(make_operator(edge_list_, plan.steps[0].program, budget))) {}

  Result<> consume(Evaluator& block, Mask mask) override {
    if (!of_split_) of_split_ = make_operator(plan_.steps[0], surroundings_.budget);
    return of_split_->consume(block, mask);
  }

  Result<> end_split() override {
    const std::unique_ptr<Operator> sorted = std::move(of_split_);
    return sorted ? sorted->pour([&](const Batch& rows) { return divide(rows); }) : Result<>();
  }

 private:
  Result<> finish_edges() override {
    return compute([&] { return edges_.next(); });
  }

  Result<> divide(Batch rows) {
    std::vector<std::uint32_t> firsts;
    std::vector<std::uint32_t> lasts;
    std::vector<std::uint32_t> edge_rows;
    Column marks{.type = Type::timestamp, .integers = std::vector<std::int64_t>(rows.rows())};
    for (std::uint32_t first = 0; first < rows.rows(); first = lasts.back() + 1) {
      const std::uint32_t last = lasts.emplace_back(last_of_series(rows, firsts.emplace_back(first)));
      for (std::uint32_t row = first; row <= last; ++row) {
        const std::uint32_t depth = last - first < 4 * reach_ ? 0 : std::min(row - first, last - row);
        marks.valid.push_back(depth >= reach_ ? 1 : 0);
        if (depth < 2 * reach_) edge_rows.push_back(row);
      }
    }
    GRIDFOLD_TRY(add_spans(rows, firsts, lasts, true));  // Rows of one time could interleave with another split's.
    rows.columns.push_back(std::move(marks));
    Batch edges = take_rows(rows, rows.columns.size(), edge_rows);
    for (std::uint8_t& wanted : edges.columns.back().valid) wanted ^= 1U;
    GRIDFOLD_TRY(edges_.merge(edges));
    return edges.rows() == rows.rows() ? Result<>() : compute([&] { return std::exchange(rows, {}); });
  }

  Result<> compute(const MadeStream::Next& marked) {
    std::deque<bool> wanted;
    const auto note_marks = [&]() -> Result<Batch> {
      GRIDFOLD_ASSIGN(Batch rows, marked());
      for (std::size_t row = 0; row < rows.rows(); ++row) wanted.push_back(!rows.columns.back().is_null(row));
      return rows;
    };
    const StreamPtr windows =
        run_operation(windowing_, plan_.steps[1], std::make_unique<MadeStream>(note_marks), surroundings_);
    return windows->pour([&](const Batch& rows) {
      std::vector<std::uint32_t> kept;
      for (std::uint32_t row = 0; row < rows.rows(); ++row, wanted.pop_front()) {
        if (wanted.front()) kept.push_back(row);
      }
      return add_whole(take_rows(rows, rows.columns.size(), kept));
    });
  }

  const Plan& plan_;
  const Windowing& windowing_;
  Surroundings surroundings_;
  std::uint32_t reach_;
  Selection edge_list_;
  Operator& edges_;
  std::unique_ptr<Operator> of_split_;
};

}  // namespace

std::unique_ptr<Operator> make_nested_windows(const Plan& plan, const Zone& zone, MemoryBudget& budget) {
  return std::make_unique<NestedWindows>(plan, std::get<Selection>(plan.steps[0].operation),
                                         std::get<Windowing>(plan.steps[1].operation), zone, budget);
}

}  // namespace gridfold::engine
