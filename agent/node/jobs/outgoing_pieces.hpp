// The pieces of a partial on their way out. The first wait in memory, and those that it has no room for on disk.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "agent/engine/fold.hpp"
#include "agent/engine/memory_budget.hpp"

namespace gridfold {

class OutgoingPieces {
 public:
  OutgoingPieces() = default;
  explicit OutgoingPieces(std::vector<Bytes> few);

  // For one of `shares` that are held at the same time.
  explicit OutgoingPieces(const MemoryBudget& budget, std::size_t shares = 1);

  [[nodiscard]] Result<> add(Bytes piece);

  // Gives them all in order, and keeps them.
  [[nodiscard]] Result<> pour(const std::function<Result<>(const Bytes& piece)>& sink) const;

  // The next ones: first all that are in memory, and then a few at a time.
  [[nodiscard]] Result<std::vector<Bytes>> take_some();

  [[nodiscard]] bool empty() const { return held_.empty() && taken_ == spooled_bytes(); }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
  [[nodiscard]] std::uint64_t bytes_in_memory() const { return std::min(bytes_, room_); }

 private:
  [[nodiscard]] std::uint64_t spooled_bytes() const { return spool_ ? spool_->size() : 0; }

  std::uint64_t room_ = UINT64_MAX;
  std::uint64_t bytes_ = 0;
  std::vector<Bytes> held_;
  std::shared_ptr<Spool> spool_;
  std::uint64_t taken_ = 0;  // Of the spool.
};

}  // namespace gridfold
