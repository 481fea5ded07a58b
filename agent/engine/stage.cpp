#include "agent/engine/stage.hpp"

#include <algorithm>

#include "agent/engine/nesting.hpp"
#include "agent/engine/piece.hpp"

namespace gridfold::engine {
namespace {

// On average, for groups to be a summary. Below 2, since the buckets at the edges of a range are partly filled.
constexpr double kLeastRowsPerGroup = 1.5;

class WatchedStream final : public BatchStream {
 public:
  WatchedStream(StreamPtr input, const Checkpoint& go_on) : input_(std::move(input)), go_on_(go_on) {}
  Result<Batch> next() override {
    return go_on_().and_then([this] { return input_->next(); });
  }

 private:
  StreamPtr input_;
  const Checkpoint& go_on_;
};

std::unique_ptr<Operator> make_partial(const Plan& plan, const Zone& zone, MemoryBudget& budget) {
  if (!plan.nested) return make_operator(plan.steps[0], budget);
  const bool of_groups = std::holds_alternative<Grouping>(plan.steps[0].operation);
  return of_groups ? make_nested_groups(plan, zone, budget) : make_nested_windows(plan, zone, budget);
}

class PlanFold final : public Fold {
 public:
  PlanFold(const Plan& plan, const Zone& zone, MemoryBudget& budget)
      : plan_(plan),
        surroundings_{zone, budget},
        intake_(plan.steps.front(), zone),
        partial_(make_partial(plan, zone, budget)) {}

  Result<> map(const Split& split) override {
    GRIDFOLD_ASSIGN(const auto source, SplitSource::open(split, plan_.columns));
    GRIDFOLD_TRY(intake_.consume(source, *partial_));
    return partial_->end_split();
  }

  [[nodiscard]] bool may_need(std::span<const ColumnRange> bounds) const override { return partial_->may_need(bounds); }
  Result<> confirm() override { return partial_->confirm(); }

  Result<> merge(ByteView piece) override {
    GRIDFOLD_ASSIGN(const Batch state, decode_piece(piece, partial_->state_types()));
    return partial_->merge(state);
  }

  Result<> absorb(std::unique_ptr<Fold> other) override {
    return partial_->absorb(*static_cast<PlanFold&>(*other).partial_);
  }

  Result<> drain(const PieceSink& sink) override {
    std::uint64_t saved = 0;
    GRIDFOLD_TRY(partial_->save([&](const Batch& state) {
      saved += state.rows();
      return encode_pieces(state, sink);
    }));
    is_fine_ = static_cast<double>(saved) * kLeastRowsPerGroup > static_cast<double>(partial_->grouped_rows);
    is_one_row_ = saved <= 1;
    partial_ = make_partial(plan_, surroundings_.zone, surroundings_.budget);
    return {};
  }

  // A nested partial counts no grouped rows, so it is none, and the plain plan is judged in its place.
  [[nodiscard]] bool is_summary() const override {
    const auto* grouping = std::get_if<Grouping>(&plan_.steps.front().operation);
    if (grouping == nullptr || std::ranges::any_of(grouping->aggregates, &AggregateCall::is_listed)) return false;
    return !is_fine_ || (grouping->keys.empty() && is_one_row_);
  }

  Result<> take_input(const RowSource& input) override {
    const Join* join = next_join();
    if (join == nullptr) return misfit();
    Tape& tape = *surroundings_.right_sides.emplace_back(
        std::make_unique<Tape>(column_types(join->right), surroundings_.budget));
    return input([&](const Batch& rows) -> Result<> {
      if (types_of(rows) != tape.types()) return misfit();
      tape.append(rows);
      return tape.status();
    });
  }

  void watch(const Checkpoint& go_on) override { surroundings_.go_on = go_on; }

  Result<> finish(const BatchSink& sink) override {
    if (next_join() != nullptr) return misfit();
    StreamPtr rows = rows_of(plan_.steps[steps_on_nodes(plan_) - 1], std::move(partial_));
    for (const Step& step : std::span(plan_.steps).subspan(steps_on_nodes(plan_))) {
      rows = std::make_unique<WatchedStream>(std::move(rows), surroundings_.go_on);
      const auto run = [&](const auto& operation) {
        return run_operation(operation, step, std::move(rows), surroundings_);
      };
      rows = std::visit(run, step.operation);
    }
    return rows->pour(sink);
  }

  [[nodiscard]] std::uint64_t bytes() const override { return partial_ ? partial_->bytes() : 0; }

 private:
  static Failure misfit() { return fail(Errc::corrupt, "the sides of a join do not fit its plan"); }

  // The first that lacks its right side.
  [[nodiscard]] const Join* next_join() const {
    std::size_t served = surroundings_.right_sides.size();
    for (const Step& step : plan_.steps) {
      const auto* join = std::get_if<Join>(&step.operation);
      if (join != nullptr && served-- == 0) return join;
    }
    return nullptr;
  }

  const Plan& plan_;
  Surroundings surroundings_;
  Intake intake_;
  std::unique_ptr<Operator> partial_;
  bool is_fine_ = false;  // With the next, of the latest drain.
  bool is_one_row_ = true;
};

class PlanStage final : public Stage {
 public:
  PlanStage(Plan plan, Zone zone)
      : plan_(std::move(plan)),
        zone_(std::move(zone)),
        scan_{plan_.table, plan_.columns, scan_ranges(plan_), ranked_columns(plan_)} {
    for (const ValueType type : plan_.steps.back().output_types()) {
      fields_.push_back({plan_.names[fields_.size()], column_type(type)});
    }
  }

  [[nodiscard]] const Scan& scan() const override { return scan_; }
  [[nodiscard]] const std::vector<Field>& result_fields() const override { return fields_; }
  [[nodiscard]] PartialShape partial_shape() const override {
    const auto* grouping = std::get_if<Grouping>(&plan_.steps.front().operation);
    MemoryBudget unused(0, {});
    return {make_partial(plan_, zone_, unused)->state_types(),
            grouping != nullptr && !plan_.nested ? grouping->keys.size() : 0};
  }
  // A plan only names its zone, whose rules an upgrade of tzdata may change under a running agent.
  [[nodiscard]] std::optional<std::string> cache_context() const override {
    std::string rules;
    for (Zone::Period period = zone_.period_at(INT64_MIN);; period = zone_.period_at(period.end)) {
      rules.append(reinterpret_cast<const char*>(&period), sizeof period);
      if (period.end == INT64_MAX) return rules;
    }
  }

  [[nodiscard]] std::unique_ptr<Fold> make_fold(MemoryBudget& budget) const override {
    return std::make_unique<PlanFold>(plan_, zone_, budget);
  }

 private:
  Plan plan_;
  Zone zone_;
  Scan scan_;
  std::vector<Field> fields_;
};

}  // namespace

Result<std::unique_ptr<const Stage>> load_stage(ByteView plan) {
  GRIDFOLD_ASSIGN(Plan checked, decode_plan(plan));
  GRIDFOLD_ASSIGN(Zone zone, Zone::named(checked.zone));
  return std::make_unique<const PlanStage>(std::move(checked), std::move(zone));
}

}  // namespace gridfold::engine
