#include "agent/engine/steps.hpp"

#include <algorithm>

#include "agent/engine/projection.hpp"

namespace gridfold::engine {
namespace {

// A selection's range of rows, and the outputs that it shows. It asks for no row beyond the range.
class RowRange final : public BatchStream {
 public:
  RowRange(const Selection& selection, StreamPtr input)
      : input_(std::move(input)), width_(selection.shown), to_skip_(selection.offset), to_give_(selection.limit) {}

  Result<Batch> next() override {
    while (to_give_ > 0) {
      GRIDFOLD_ASSIGN(Batch batch, input_->next());
      if (batch.rows() == 0) break;
      batch.columns.resize(width_);
      const auto begin = static_cast<std::size_t>(std::min<std::uint64_t>(to_skip_, batch.rows()));
      const auto count = static_cast<std::size_t>(std::min<std::uint64_t>(to_give_, batch.rows() - begin));
      to_skip_ -= begin;
      to_give_ -= count;
      if (count == batch.rows()) return batch;
      if (count > 0)
        return take_rows(batch, width_, std::span<const std::uint32_t>(first_numbers(begin + count)).last(count));
    }
    return Batch();
  }

 private:
  StreamPtr input_;
  std::size_t width_;
  std::uint64_t to_skip_;
  std::uint64_t to_give_;
};

// Takes in all its input when it is first asked for rows, and then frees the steps before it.
class GatheringStep final : public BatchStream {
 public:
  GatheringStep(const Step& step, StreamPtr input, const Surroundings& surroundings)
      : step_(step), surroundings_(surroundings), input_(std::move(input)) {}

  Result<Batch> next() override {
    if (const StreamPtr input = std::move(input_)) {
      Intake intake(step_, surroundings_.zone);
      std::unique_ptr<Operator> state = make_operator(step_, surroundings_.budget);
      GRIDFOLD_TRY(input->pour([&](const Batch& rows) { return intake.consume(BatchSource(rows), *state); }));
      output_ = rows_of(step_, std::move(state));
    }
    return output_->next();
  }

 private:
  const Step& step_;
  const Surroundings& surroundings_;
  StreamPtr input_;
  StreamPtr output_;
};

}  // namespace

std::unique_ptr<Operator> make_operator(const Step& step, MemoryBudget& budget) {
  const auto* grouping = std::get_if<Grouping>(&step.operation);
  return grouping != nullptr ? make_operator(*grouping, step.program, budget)
                             : make_operator(std::get<Selection>(step.operation), step.program, budget);
}

Result<> Intake::consume(const Source& source, Operator& state) {
  for (std::uint32_t first = 0; first < source.rows(); first += kBlockRows) {
    evaluator_.start_block(source, first);
    GRIDFOLD_ASSIGN(const std::optional<Mask> mask, evaluator_.filter(step_.filters, nullptr, mask_));
    if (mask) GRIDFOLD_TRY(state.consume(evaluator_, *mask));
  }
  return {};
}

StreamPtr rows_of(const Step& step, std::unique_ptr<Operator> state) {
  const auto* selection = std::get_if<Selection>(&step.operation);
  if (selection == nullptr) return state;
  return std::make_unique<RowRange>(*selection, std::move(state));
}

StreamPtr run_steps(std::span<const Step> steps, StreamPtr input, Surroundings& surroundings) {
  for (const Step& step : steps) {
    auto watched = std::make_unique<MadeStream>([&surroundings, rows = std::shared_ptr(std::move(input))] {
      return surroundings.go_on().and_then([&] { return rows->next(); });
    });
    const auto run = [&](const auto& operation) {
      return run_operation(operation, step, std::move(watched), surroundings);
    };
    input = std::visit(run, step.operation);
  }
  return input;
}

StreamPtr run_operation(const Grouping& /*grouping*/, const Step& step, StreamPtr input, Surroundings& surroundings) {
  return std::make_unique<GatheringStep>(step, std::move(input), surroundings);
}

StreamPtr run_operation(const Selection& selection, const Step& step, StreamPtr input, Surroundings& surroundings) {
  if (!selection.order.empty()) return std::make_unique<GatheringStep>(step, std::move(input), surroundings);
  auto rows = std::make_unique<Projection>(step, selection.outputs, std::move(input), surroundings.zone);
  return std::make_unique<RowRange>(selection, std::move(rows));
}

}  // namespace gridfold::engine
