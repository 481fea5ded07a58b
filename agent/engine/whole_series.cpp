#include "agent/engine/whole_series.hpp"

#include <algorithm>

#include "agent/engine/composite.hpp"
#include "agent/engine/piece_keys.hpp"

namespace gridfold::engine {
namespace {

// A step over one column of hashes.
Step hash_step(decltype(Step::operation) operation) {
  Step step{.operation = std::move(operation)};
  std::ignore = step.program.add_column(0, ValueType::integer);
  return step;
}

class SeriesFinisher final : public CompositeOperator {
 public:
  SeriesFinisher(const Plan& plan, const WholeSeries& series, Surroundings& surroundings,
                 std::vector<std::int64_t>& found)
      : CompositeOperator(0),
        steps_(std::span(plan.steps).first(series.steps)),
        series_(series),
        surroundings_(surroundings),
        found_(found),
        intake_(steps_.back(), surroundings.zone),
        outer_(add_part(make_operator(steps_.back(), surroundings.budget))),
        listed_(add_part(make_operator(sorted_hashes_, surroundings.budget))),
        roaming_(add_part(make_operator(steps_.front(), surroundings.budget))),
        own_(make_operator(steps_.front(), surroundings.budget)) {}

  Result<> consume(Evaluator& block, Mask mask) override { return own_->consume(block, mask); }

  Result<> absorb(Operator& other) override {
    GRIDFOLD_TRY(own_->absorb(*static_cast<SeriesFinisher&>(other).own_));
    return CompositeOperator::absorb(other);
  }

  // Roaming rows are readings, so with any of them it is no summary.
  Result<> save(const BatchSink& sink) override {
    GRIDFOLD_TRY(finish_own());
    grouped_rows = has_roaming_rows_ ? 0 : outer_.grouped_rows;
    return CompositeOperator::save(sink);
  }

  Result<> confirm() override {
    GRIDFOLD_TRY(finish_own());
    std::optional<std::int64_t> last;
    GRIDFOLD_TRY(listed_.pour([&](const Batch& hashes) {
      for (const std::int64_t hash : hashes.columns[0].integers) {
        const bool is_new = found_.empty() || found_.back() != hash;
        if (std::exchange(last, hash) == hash && is_new && found_.size() <= kMaxRoamingSeries) found_.push_back(hash);
      }
      return Result<>();
    }));
    if (found_.empty()) return {};
    return fail(Errc::bad_input, "a series lies on several nodes, so it cannot be finished on one");
  }

  Result<Batch> next() override {
    if (!std::exchange(finishing_, true)) {
      GRIDFOLD_TRY(finish_own());
      GRIDFOLD_TRY(compute([&] { return roaming_.next(); }));
    }
    return outer_.next();
  }

  [[nodiscard]] std::uint64_t bytes() const override { return CompositeOperator::bytes() + own_->bytes(); }

 private:
  Result<> finish_own() {
    const std::unique_ptr<Operator> sorted = std::exchange(own_, make_operator(steps_.front(), surroundings_.budget));
    const std::unique_ptr<Operator> seen = make_operator(distinct_hashes_, surroundings_.budget);
    GRIDFOLD_TRY(compute([&] { return next_at_home(*sorted, *seen); }));
    return seen->pour([&](const Batch& hashes) {
      bookkeeping_rows += hashes.rows();
      return listed_.merge(hashes);
    });
  }

  Result<Batch> next_at_home(Operator& sorted, Operator& seen) {
    while (true) {
      GRIDFOLD_ASSIGN(Batch rows, sorted.next());
      if (rows.rows() == 0) return rows;
      std::vector<std::uint32_t> at_home;
      std::vector<std::uint32_t> away;
      Column hashes{.type = Type::integer};
      const std::vector<std::uint64_t> of_rows = hash_rows(rows, series_.keys);
      for (std::uint32_t row = 0; row < of_rows.size(); ++row) {
        const auto hash = static_cast<std::int64_t>(of_rows[row]);
        const bool roams = std::ranges::binary_search(series_.roaming, hash);
        (roams ? away : at_home).push_back(row);
        if (!roams && (hashes.integers.empty() || hashes.integers.back() != hash)) hashes.integers.push_back(hash);
      }
      GRIDFOLD_TRY(seen.merge({{std::move(hashes)}}));
      if (away.empty()) return rows;
      has_roaming_rows_ = true;
      GRIDFOLD_TRY(roaming_.merge(take_rows(rows, rows.columns.size(), away)));
      if (!at_home.empty()) return take_rows(rows, rows.columns.size(), at_home);
      GRIDFOLD_TRY(surroundings_.go_on());
    }
  }

  Result<> compute(MadeStream::Next sorted) {
    const StreamPtr rows =
        run_steps(steps_.subspan(1, steps_.size() - 2), std::make_unique<MadeStream>(std::move(sorted)), surroundings_);
    return rows->pour([&](const Batch& whole) {
      return surroundings_.go_on().and_then([&] { return intake_.consume(BatchSource(whole), outer_); });
    });
  }

  std::span<const Step> steps_;
  const WholeSeries& series_;
  Surroundings& surroundings_;
  std::vector<std::int64_t>& found_;
  const Step sorted_hashes_ = hash_step(Selection{{0}, 1, leading_keys(1)});
  const Step distinct_hashes_ = hash_step(Grouping{{0}});
  Intake intake_;
  Operator& outer_;
  Operator& listed_;
  Operator& roaming_;
  std::unique_ptr<Operator> own_;  // The rows that it has yet to finish.
  bool has_roaming_rows_ = false;
  bool finishing_ = false;
};

}  // namespace

bool can_finish_series(const Plan& plan, const WholeSeries& series) {
  if (series.steps < 3 || series.steps > plan.steps.size()) return false;
  const auto keeps_all_rows = [](const Step& step) {
    const auto* sort = std::get_if<Selection>(&step.operation);
    return sort != nullptr ? sort->limit == kNoLimit && sort->offset == 0
                           : std::holds_alternative<Windowing>(step.operation);
  };
  const auto* first = std::get_if<Selection>(&plan.steps[0].operation);
  return first != nullptr && std::ranges::all_of(series.keys, [&](std::uint32_t key) { return key < first->shown; }) &&
         std::ranges::all_of(std::span(plan.steps).first(series.steps - 1), keeps_all_rows) &&
         plan.steps[series.steps - 1].reduces();
}

std::unique_ptr<Operator> make_whole_series(const Plan& plan, const WholeSeries& series, Surroundings& surroundings,
                                            std::vector<std::int64_t>& found) {
  return std::make_unique<SeriesFinisher>(plan, series, surroundings, found);
}

}  // namespace gridfold::engine
