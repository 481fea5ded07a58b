// A grouping or a selection of groups, pushed down. The groups' last key is a time, and the others name a series. The
// edges are the first and the last group of a stretch, which travel as states.
#include "agent/engine/nesting.hpp"

namespace gridfold::engine {
namespace {

class NestedGroups final : public Nesting {
 public:
  NestedGroups(const Plan& plan, const Grouping& inner, const Zone& zone, MemoryBudget& budget)
      : Nesting(plan, inner.keys, first_numbers(inner.keys.size()), zone, budget),
        inner_(inner),
        program_(plan.steps[0].program),
        budget_(budget),
        edges_(add_part(make_operator(inner_, program_, budget))) {}

  Result<> consume(Evaluator& block, Mask mask) override {
    if (!of_split_) of_split_ = make_plain_grouping(inner_, program_, budget_);
    return of_split_->consume(block, mask);
  }

  Result<> end_split() override {
    const std::unique_ptr<PlainGrouping> groups = std::move(of_split_);
    return groups ? groups->pour([&](const Batch& rows) { return divide(rows, *groups); }) : Result<>();
  }

 private:
  Result<> finish_edges() override {
    return edges_.pour([&](const Batch& rows) { return add_whole(rows); });
  }

  // `rows` are the latest that `groups` gave. Stretches may share an edge, so each edge has a span of its own.
  Result<> divide(const Batch& rows, const PlainGrouping& groups) {
    std::vector<std::uint32_t> edges;
    std::vector<std::uint32_t> claimed_until;
    Batch whole;
    for (std::uint32_t first = 0, last = 0; first < rows.rows(); first = last + 1) {
      last = last_of_series(rows, first);
      const bool has_whole = last > first + 1;
      if (has_whole) append_rows(whole, rows, first + 1, last);
      edges.push_back(first);
      claimed_until.push_back(has_whole ? last : first);
      if (last == first) continue;
      edges.push_back(last);
      claimed_until.push_back(last);
    }
    GRIDFOLD_TRY(add_spans(rows, edges, claimed_until));
    GRIDFOLD_TRY(edges_.merge(groups.latest_states(edges)));
    return add_whole(whole);
  }

  const Grouping& inner_;
  const Program& program_;
  MemoryBudget& budget_;
  Operator& edges_;
  std::unique_ptr<PlainGrouping> of_split_;
};

}  // namespace

std::unique_ptr<Operator> make_nested_groups(const Plan& plan, const Zone& zone, MemoryBudget& budget) {
  return std::make_unique<NestedGroups>(plan, std::get<Grouping>(plan.steps[0].operation), zone, budget);
}

}  // namespace gridfold::engine
