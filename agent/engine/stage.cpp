#include "agent/engine/stage.hpp"

#include "agent/engine/operator.hpp"
#include "agent/engine/piece.hpp"

namespace gridfold::engine {
namespace {

// A step at work: filters rows, and hands the rest to its operator.
class RunningStep {
 public:
  RunningStep(const Step& step, const Zone& zone) : step_(step), evaluator_(step.program, zone) { restart(); }

  void restart() {
    state = std::visit([&](const auto& operation) { return make_operator(operation, step_); }, step_.operation);
  }

  Result<> consume(const Source& source) {
    for (std::uint32_t first = 0; first < source.rows(); first += kBlockRows) {
      evaluator_.start_block(source, first);
      GRIDFOLD_ASSIGN(const std::optional<Mask> mask, evaluator_.filter(step_.filters, nullptr, mask_));
      if (mask) GRIDFOLD_TRY(state->consume(evaluator_, *mask));
    }
    return {};
  }

  std::unique_ptr<Operator> state;

 private:
  const Step& step_;
  Evaluator evaluator_;
  Lanes<std::int64_t> mask_;
};

class PlanFold final : public Fold {
 public:
  PlanFold(const Plan& plan, const Zone& zone) : plan_(plan) {
    steps_.reserve(plan.steps.size());
    for (const Step& step : plan.steps) steps_.emplace_back(step, zone);
  }

  Result<> map(const Split& split) override {
    GRIDFOLD_ASSIGN(const auto source, SplitSource::open(split, plan_.columns));
    return steps_.front().consume(source);
  }

  Result<> merge(ByteView piece) override {
    GRIDFOLD_ASSIGN(const Batch state, decode_piece(piece, partial()->state_types()));
    return partial()->merge(state);
  }

  Result<> absorb(std::unique_ptr<Fold> other) override {
    std::unique_ptr<Operator>& smaller = static_cast<PlanFold&>(*other).partial();
    if (smaller->rows() > partial()->rows()) std::swap(smaller, partial());
    return smaller->save([&](const Batch& state) { return partial()->merge(state); });
  }

  Result<> drain(const PieceSink& sink) override {
    GRIDFOLD_TRY(partial()->save([&](const Batch& state) { return encode_pieces(state, sink); }));
    steps_.front().restart();
    return {};
  }

  Result<> finish(const BatchSink& sink) override {
    for (std::size_t i = 0; i + 1 < steps_.size(); ++i) {
      GRIDFOLD_TRY(
          steps_[i].state->finish([&](const Batch& rows) { return steps_[i + 1].consume(BatchSource(rows)); }));
      steps_[i].restart();
    }
    return steps_.back().state->finish(sink);
  }

  // Nobody can charge `finish` while it runs, so what the later steps will need is counted beforehand.
  [[nodiscard]] std::uint64_t memory_bytes() const override {
    const Operator& first = *steps_.front().state;
    std::uint64_t bytes = first.memory_bytes();
    for (const RunningStep& later : std::span(steps_).subspan(1)) bytes += later.state->memory_bytes_for(first.rows());
    return bytes;
  }

 private:
  std::unique_ptr<Operator>& partial() { return steps_.front().state; }

  const Plan& plan_;
  std::vector<RunningStep> steps_;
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
    return {RunningStep(first, zone_).state->state_types(), grouping != nullptr ? grouping->keys.size() : 0};
  }
  [[nodiscard]] std::unique_ptr<Fold> make_fold() const override { return std::make_unique<PlanFold>(plan_, zone_); }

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
