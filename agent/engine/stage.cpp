#include "agent/engine/stage.hpp"

#include <algorithm>
#include <mutex>

#include "agent/engine/lookups.hpp"
#include "agent/engine/nesting.hpp"
#include "agent/engine/piece.hpp"
#include "agent/engine/whole_series.hpp"

namespace gridfold::engine {
namespace {

// On average, for groups to be a summary. Below 2, since the buckets at the edges of a range are partly filled.
constexpr double kLeastRowsPerGroup = 1.5;

// The right sides of a plan's lookups. The folds of a stage share them, and the first that needs them computes them.
class SharedLookups {
 public:
  explicit SharedLookups(MemoryBudget& budget) : charge_(budget) {}
  [[nodiscard]] Result<std::span<const LookupTable>> tables(const Plan& plan, const Surroundings& surroundings);

 private:
  std::mutex mutex_;
  std::vector<LookupTable> tables_;
  MemoryCharge charge_;
};

std::unique_ptr<Operator> make_partial(const Plan& plan, Surroundings& surroundings,
                                       std::vector<std::int64_t>& roaming) {
  if (plan.nested) {
    const bool of_groups = std::holds_alternative<Grouping>(plan.steps[0].operation);
    return (of_groups ? make_nested_groups : make_nested_windows)(plan, surroundings.zone, surroundings.budget);
  }
  if (plan.whole_series) return make_whole_series(plan, *plan.whole_series, surroundings, roaming);
  return make_operator(plan.steps[0], surroundings.budget);
}

class PlanFold final : public Fold {
 public:
  PlanFold(const Plan& plan, const Zone& zone, MemoryBudget& budget, std::shared_ptr<SharedLookups> lookups)
      : plan_(plan),
        surroundings_{zone, budget},
        lookups_(std::move(lookups)),
        intake_(plan.steps.front(), zone),
        partial_(make_partial(plan, surroundings_, roaming_)) {}

  Result<> map(const Split& split) override {
    GRIDFOLD_ASSIGN(const auto source, SplitSource::open(split, plan_.columns));
    if (!plan_.lookups.empty() && !joining_) {
      GRIDFOLD_ASSIGN(const auto tables, lookups_->tables(plan_, surroundings_));
      joining_.emplace(plan_, tables, surroundings_);
    }
    GRIDFOLD_TRY(joining_ ? joining_->consume(source, *partial_) : intake_.consume(source, *partial_));
    return partial_->end_split();
  }

  [[nodiscard]] bool may_need(std::span<const ColumnRange> bounds) const override { return partial_->may_need(bounds); }
  Result<> confirm() override { return partial_->confirm(); }

  [[nodiscard]] Bytes amended_plan() const override {
    const bool is_first_try = plan_.whole_series && plan_.whole_series->roaming.empty();
    if (!is_first_try || roaming_.empty() || roaming_.size() > kMaxRoamingSeries) return {};
    Plan amended = plan_;
    if (amended.whole_series) amended.whole_series->roaming = roaming_;
    return encode_plan(amended);
  }

  Result<> merge(ByteView piece) override {
    GRIDFOLD_ASSIGN(const Batch state, decode_piece(piece, partial_->state_types()));
    return partial_->merge(state);
  }

  Result<> absorb(std::unique_ptr<Fold> other) override {
    return partial_->absorb(*static_cast<PlanFold&>(*other).partial_);
  }

  Result<> drain(const PieceSink& sink) override {
    GRIDFOLD_ASSIGN(const double repeats, most_repeats());
    std::uint64_t saved = 0;
    std::uint64_t bytes = 0;
    const PieceSink bounded = [&](Bytes piece) -> Result<> {
      bytes += piece.size();  // Other stages are drained before they grow so large.
      if (!plan_.finishes_series() || bytes <= surroundings_.budget.cap() / 4) return sink(std::move(piece));
      return fail(Errc::bad_input, "the finished series of one node are too large to send at once");
    };
    GRIDFOLD_TRY(partial_->save([&](const Batch& state) {
      saved += state.rows();
      return encode_pieces(state, bounded);
    }));
    saved -= partial_->bookkeeping_rows;
    is_fine_ = static_cast<double>(saved) * kLeastRowsPerGroup * repeats > static_cast<double>(partial_->grouped_rows);
    is_one_row_ = saved <= 1;
    partial_ = make_partial(plan_, surroundings_, roaming_);
    return {};
  }

  // A nested partial counts no grouped rows, so it is none, and the next plan is judged in its place.
  [[nodiscard]] bool is_summary() const override {
    const auto* grouping = std::get_if<Grouping>(&plan_.steps[plan_.nested ? 0 : steps_on_nodes(plan_) - 1].operation);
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
    if (plan_.reference) GRIDFOLD_TRY(map(plan_.reference->split_of(plan_.columns)));
    StreamPtr rows = rows_of(plan_.steps[steps_on_nodes(plan_) - 1], std::move(partial_));
    return run_steps(std::span(plan_.steps).subspan(steps_on_nodes(plan_)), std::move(rows), surroundings_)->pour(sink);
  }

  [[nodiscard]] std::uint64_t bytes() const override { return partial_ ? partial_->bytes() : 0; }

 private:
  static Failure misfit() { return fail(Errc::corrupt, "the sides of a join do not fit its plan"); }

  // How often the lookups can give one reading, which must not pass for several.
  Result<double> most_repeats() {
    GRIDFOLD_ASSIGN(const auto tables, lookups_->tables(plan_, surroundings_));
    double repeats = 1;
    for (const LookupTable& table : tables) repeats *= table.most_layers();
    return repeats;
  }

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
  std::shared_ptr<SharedLookups> lookups_;
  Intake intake_;
  std::optional<LookupIntake> joining_;  // In its place.
  std::vector<std::int64_t> roaming_;
  std::unique_ptr<Operator> partial_;
  bool is_fine_ = false;  // With the next, of the latest drain.
  bool is_one_row_ = true;
};

Result<std::span<const LookupTable>> SharedLookups::tables(const Plan& plan, const Surroundings& surroundings) {
  const std::scoped_lock lock(mutex_);
  for (const Lookup& lookup : std::span(plan.lookups).subspan(tables_.size())) {
    const Plan& right = *lookup.right;
    Batch rows = empty_batch(column_types(right.steps.back().output_types()));
    PlanFold fold(right, surroundings.zone, surroundings.budget, std::make_shared<SharedLookups>(surroundings.budget));
    fold.watch(surroundings.go_on);
    GRIDFOLD_TRY(fold.finish([&](const Batch& more) -> Result<> {
      append_rows(rows, more, 0, more.rows());
      if (charge_.bytes() + heap_bytes(rows) <= surroundings.budget.cap() / 4) return {};
      return fail(Errc::limit,
                  "the rows to look up take over a quarter of the memory cap: use fewer of their columns, or raise "
                  "memory_mb under [limits]");
    }));
    charge_.set(charge_.bytes() + tables_.emplace_back(lookup, std::move(rows)).bytes());
  }
  return tables_;
}

// Whether a bucket has a zone of its own.
bool names_a_zone(const Step& step) {
  for (ExpressionId id = 0; id < step.program.size(); ++id) {
    if (step.program[id].calls("$bucket") && step.program[id].arguments.size() > 3) return true;
  }
  return false;
}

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
    Surroundings nowhere{zone_, unused};
    std::vector<std::int64_t> none;
    return {make_partial(plan_, nowhere, none)->state_types(),
            grouping != nullptr && !plan_.nested ? grouping->keys.size() : 0};
  }
  // A plan only names its zone, whose rules an upgrade of tzdata may change under a running agent.
  [[nodiscard]] std::optional<std::string> cache_context() const override {
    if (plan_.finishes_series() || std::ranges::any_of(plan_.steps, names_a_zone)) return std::nullopt;
    std::string rules;
    for (Zone::Period period = zone_.period_at(INT64_MIN);; period = zone_.period_at(period.end)) {
      rules.append(reinterpret_cast<const char*>(&period), sizeof period);
      if (period.end == INT64_MAX) return rules;
    }
  }

  [[nodiscard]] bool finishes_series() const override { return plan_.finishes_series(); }
  [[nodiscard]] std::unique_ptr<Fold> make_fold(MemoryBudget& budget) const override {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<SharedLookups> lookups = lookups_.lock();
    if (!lookups) lookups_ = lookups = std::make_shared<SharedLookups>(budget);
    return std::make_unique<PlanFold>(plan_, zone_, budget, std::move(lookups));
  }

 private:
  Plan plan_;
  Zone zone_;
  Scan scan_;
  std::vector<Field> fields_;
  mutable std::mutex mutex_;
  mutable std::weak_ptr<SharedLookups> lookups_;  // They are charged to a budget, and so go with the last fold.
};

}  // namespace

Result<std::unique_ptr<const Stage>> load_stage(ByteView plan) {
  GRIDFOLD_ASSIGN(Plan checked, decode_plan(plan));
  GRIDFOLD_ASSIGN(Zone zone, Zone::named(checked.zone));
  return std::make_unique<const PlanStage>(std::move(checked), std::move(zone));
}

}  // namespace gridfold::engine
