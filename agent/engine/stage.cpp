#include "agent/engine/stage.hpp"

#include "agent/engine/piece.hpp"
#include "agent/engine/steps.hpp"

namespace gridfold::engine {
namespace {

class PlanFold final : public Fold {
 public:
  PlanFold(const Plan& plan, const Zone& zone, MemoryBudget& budget)
      : plan_(plan), surroundings_{zone, budget}, first_(plan.steps.front(), zone, budget) {}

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

  Result<> finish(const BatchSink& sink) override {
    if (next_join() != nullptr) return misfit();
    StreamPtr rows = first_.finish();
    for (const Step& step : std::span(plan_.steps).subspan(1)) {
      const auto run = [&](const auto& operation) {
        return run_operation(operation, step, std::move(rows), surroundings_);
      };
      rows = std::visit(run, step.operation);
    }
    return rows->pour(sink);
  }

  [[nodiscard]] std::uint64_t bytes() const override { return first_.state ? first_.state->bytes() : 0; }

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
    return {Intake(first, zone_, unused).state->state_types(), grouping != nullptr ? grouping->keys.size() : 0};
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
