// A C++ job's fold: the rows that its map step gave, which are sorted by all their columns for its reduce step.
#include <optional>

#include "agent/engine/piece.hpp"
#include "agent/engine/row_sorter.hpp"
#include "agent/programs/held_rows.hpp"
#include "agent/programs/native_program.hpp"
#include "agent/programs/program_fold.hpp"

namespace gridfold::programs {
namespace {

class NativeFold final : public ProgramFold {
 public:
  using ProgramFold::ProgramFold;

  Result<> map_task(std::span<const Split> splits, const Checkpoint& go_on) override {
    const auto input = [&](const BatchSink& sink) -> Result<> {
      for (const Split& split : splits) GRIDFOLD_TRY(job_.read(split, sink));
      return {};
    };
    return run({"map", input, types_, [this](const Batch& rows) { return sorter_->add(rows); }}, go_on);
  }

  Result<> merge(ByteView piece) override {
    GRIDFOLD_ASSIGN(const Batch rows, engine::decode_piece(piece, types_));
    return sorter_->add(rows);
  }

  Result<> absorb(std::unique_ptr<Fold> other) override {
    engine::RowSorter& theirs = *static_cast<NativeFold&>(*other).sorter_;
    sorter_->absorb_runs(theirs);
    return sorter_->add(theirs.held);
  }

  Result<> drain(const PieceSink& sink) override {
    return take_sorted([&](const Batch& rows) { return engine::encode_pieces(rows, sink); });
  }

  Result<> finish(const BatchSink& sink) override {
    HeldRows sorted(budget_);
    GRIDFOLD_TRY(take_sorted([&](const Batch& rows) { return sorted.add(rows); }));
    const auto input = [&](const BatchSink& program) { return sorted.pour(program); };
    return run({"reduce", input, field_types(job_.plan.result), sink}, go_on_);
  }

  [[nodiscard]] std::uint64_t bytes() const override { return sorter_->bytes(); }

 private:
  [[nodiscard]] std::unique_ptr<engine::RowSorter> make_sorter() const {
    return std::make_unique<engine::RowSorter>(types_, engine::leading_keys(types_.size()), budget_);
  }

  Result<> take_sorted(const BatchSink& sink) { return std::exchange(sorter_, make_sorter())->pour(sink); }

  // The step's output gets the rows only of the attempt that succeeds.
  Result<> run(NativeStep step, const Checkpoint& go_on) {
    std::optional<HeldRows> held;
    const BatchSink output = std::exchange(step.output, [&](const Batch& rows) { return held->add(rows); });
    GRIDFOLD_TRY(with_attempts([&] {
      held.emplace(budget_);
      return run_native(job_.host, job_.plan, step, go_on);
    }));
    return held->pour(output);
  }

  std::vector<Type> types_ = field_types(job_.plan.partial);
  std::unique_ptr<engine::RowSorter> sorter_ = make_sorter();
};

}  // namespace

std::unique_ptr<Fold> make_native_fold(const ProgramJob& job, MemoryBudget& budget) {
  return std::make_unique<NativeFold>(job, budget);
}

}  // namespace gridfold::programs
