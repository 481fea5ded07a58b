#include "agent/engine/stage.hpp"

#include "agent/engine/piece.hpp"
#include "agent/engine/steps.hpp"

namespace gridfold::engine {
namespace {

class PlanFold final : public Fold {
 public:
  PlanFold(const Plan& plan, const Surroundings& surroundings)
      : plan_(plan), surroundings_(surroundings), first_(plan.steps.front(), surroundings) {}

  Result<> map(const Split& split) override {
    GRIDFOLD_ASSIGN(const auto source, SplitSource::open(split, plan_.columns));
    return first_.consume(source);
  }

  Result<> merge(ByteView piece) override {
    GRIDFOLD_ASSIGN(const Batch state, decode_piece(piece, first_.state->state_types()));
    return first_.state->merge(state);
  }

  Result<> absorb(std::unique_ptr<Fold> other) override {
    return first_.state->absorb(*static_cast<PlanFold&>(*other).first_.state);
  }

  Result<> drain(const PieceSink& sink) override {
    GRIDFOLD_TRY(first_.state->save([&](const Batch& state) { return encode_pieces(state, sink); }));
    first_.restart();
    return {};
  }

  Result<> finish(const BatchSink& sink) override {
    StreamPtr rows = first_.finish();
    for (const Step& step : std::span(plan_.steps).subspan(1)) rows = run_step(step, std::move(rows), surroundings_);
    return rows->pour(sink);
  }

  [[nodiscard]] std::uint64_t bytes() const override { return first_.state ? first_.state->bytes() : 0; }

 private:
  const Plan& plan_;
  Surroundings surroundings_;
  Intake first_;
};

class PlanStage final : public Stage {
 public:
  PlanStage(Plan plan, Zone zone)
      : plan_(std::move(plan)), zone_(std::move(zone)), scan_{plan_.table, plan_.columns, scan_ranges(plan_)} {
    for (const ValueType type : plan_.steps.back().output_types()) {
      fields_.push_back({plan_.names[fields_.size()], column_type(type)});
    }
  }

  [[nodiscard]] const Scan& scan() const override { return scan_; }
  [[nodiscard]] const std::vector<Field>& result_fields() const override { return fields_; }
  [[nodiscard]] PartialShape partial_shape() const override {
    const Step& first = plan_.steps.front();
    const auto* grouping = std::get_if<Grouping>(&first.operation);
    MemoryBudget unused(0, {});
    return {Intake(first, {zone_, unused}).state->state_types(), grouping != nullptr ? grouping->keys.size() : 0};
  }
  [[nodiscard]] std::unique_ptr<Fold> make_fold(MemoryBudget& budget) const override {
    return std::make_unique<PlanFold>(plan_, Surroundings{zone_, budget});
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
