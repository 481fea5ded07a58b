// Pieces that arrive faster than they are merged. They wait in memory while there is room, and then on disk.
#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "agent/engine/memory_budget.hpp"
#include "schema/units.hpp"

namespace gridfold {

// Gives the piece, once, on any thread.
using WaitingPiece = std::function<Result<Bytes>()>;

// Used by one thread. Its pieces may outlive it.
class WaitingPieces {
 public:
  explicit WaitingPieces(const MemoryBudget& budget) : budget_(budget) {}
  [[nodiscard]] WaitingPiece keep(Bytes piece);

 private:
  struct Overflow {
    std::mutex mutex;
    std::shared_ptr<Spool> spool;
  };

  const MemoryBudget& budget_;
  std::shared_ptr<std::atomic<std::uint64_t>> held_bytes_ = std::make_shared<std::atomic<std::uint64_t>>(0);
  std::weak_ptr<Overflow> overflow_;  // Its file goes with the last piece in it.
};

}  // namespace gridfold
