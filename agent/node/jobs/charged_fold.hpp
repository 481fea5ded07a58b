// A fold whose memory is charged to the node's cap, and which keeps its stage alive.
#pragma once

#include <memory>

#include "agent/engine/fold.hpp"
#include "agent/node/jobs/memory_budget.hpp"

namespace gridfold {

// The calls are Fold's. Those that grow it also fail where the node is then over its cap.
class ChargedFold {
 public:
  ChargedFold(std::shared_ptr<const Stage> stage, MemoryBudget& budget)
      : stage_(std::move(stage)), fold_(stage_->make_fold()), charge_(budget) {}
  ChargedFold(ChargedFold&&) = default;
  ChargedFold& operator=(ChargedFold&& other) noexcept {
    stage_.swap(other.stage_);
    fold_.swap(other.fold_);
    charge_ = std::move(other.charge_);
    return *this;
  }
  ~ChargedFold() = default;

  [[nodiscard]] Result<> map(const Split& split) { return charged(fold_->map(split)); }
  [[nodiscard]] Result<> merge(ByteView piece) { return charged(fold_->merge(piece)); }

  // The larger of the two is kept and the smaller added to it.
  [[nodiscard]] Result<> absorb(ChargedFold other) {
    if (other.bytes() > bytes()) fold_.swap(other.fold_);
    const Result<> absorbed = fold_->absorb(std::move(other.fold_));
    other.charge_.set(0);
    return charged(absorbed);
  }

  [[nodiscard]] Result<> absorb_all(std::vector<ChargedFold> others) {
    for (ChargedFold& other : others) GRIDFOLD_TRY(absorb(std::move(other)));
    return {};
  }

  [[nodiscard]] Result<> drain(const PieceSink& sink) { return fold_->drain(sink); }
  [[nodiscard]] Result<> finish(const BatchSink& sink) { return fold_->finish(sink); }
  [[nodiscard]] std::uint64_t bytes() const { return charge_.bytes(); }

 private:
  Result<> charged(const Result<>& grown) {
    GRIDFOLD_TRY(grown);
    charge_.set(fold_->memory_bytes());
    return charge_.budget().check();
  }

  std::shared_ptr<const Stage> stage_;
  std::unique_ptr<Fold> fold_;
  MemoryCharge charge_;
};

}  // namespace gridfold
