// A fold whose memory is charged to the node's cap, and which keeps its stage alive.
#pragma once

#include <memory>

#include "agent/engine/fold.hpp"
#include "agent/engine/memory_budget.hpp"

namespace gridfold {

// The calls are Fold's.
class ChargedFold {
 public:
  ChargedFold(std::shared_ptr<const Stage> stage, MemoryBudget& budget)
      : stage_(std::move(stage)), fold_(stage_->make_fold(budget)) {}
  ChargedFold(ChargedFold&&) = default;
  ChargedFold& operator=(ChargedFold&& other) noexcept {
    stage_.swap(other.stage_);
    fold_.swap(other.fold_);
    go_on_.swap(other.go_on_);
    return *this;
  }
  ~ChargedFold() = default;

  [[nodiscard]] Result<> map(const Split& split) { return fold_->map(split); }
  [[nodiscard]] Result<> end_task(const Checkpoint& go_on) { return fold_->end_task(go_on); }
  [[nodiscard]] Result<> merge(ByteView piece) { return fold_->merge(piece); }

  // The larger of the two is kept and the smaller added to it.
  [[nodiscard]] Result<> absorb(ChargedFold other) {
    if (other.bytes() > bytes()) fold_.swap(other.fold_);
    fold_->watch(go_on_);
    return fold_->absorb(std::move(other.fold_));
  }

  [[nodiscard]] Result<> absorb_all(std::vector<ChargedFold> others) {
    for (ChargedFold& other : others) GRIDFOLD_TRY(absorb(std::move(other)));
    return {};
  }

  [[nodiscard]] Result<> drain(const PieceSink& sink) { return fold_->drain(sink); }
  [[nodiscard]] bool may_need(std::span<const ColumnRange> bounds) const { return fold_->may_need(bounds); }
  [[nodiscard]] Result<> confirm() { return fold_->confirm(); }
  [[nodiscard]] Bytes amended_plan() const { return fold_->amended_plan(); }
  [[nodiscard]] Result<> take_input(const RowSource& input) { return fold_->take_input(input); }
  void watch(const Checkpoint& go_on) { fold_->watch(go_on_ = go_on); }
  [[nodiscard]] const Checkpoint& checkpoint() const { return go_on_; }
  [[nodiscard]] Result<> finish(const BatchSink& sink) { return fold_->finish(sink); }
  [[nodiscard]] Counters counters() const { return fold_->counters(); }
  [[nodiscard]] bool is_summary() const { return fold_->is_summary(); }
  [[nodiscard]] std::uint64_t bytes() const { return fold_->bytes(); }

 private:
  std::shared_ptr<const Stage> stage_;
  std::unique_ptr<Fold> fold_;
  Checkpoint go_on_ = [] { return Result<>(); };
};

}  // namespace gridfold
