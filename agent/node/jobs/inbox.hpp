// Carries a stage's partials, and then its ending, from the event loop to the thread that merges them.
#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <variant>

#include "agent/node/jobs/charged_fold.hpp"
#include "agent/node/jobs/waiting_pieces.hpp"
#include "agent/owner/stage_order.hpp"

namespace gridfold {

struct OwnFolds : Unencoded {
  std::vector<ChargedFold> folds;
};

class Inbox {
 public:
  // The owner's own output comes as folds of `stage`, never encoded. A survey has no stage.
  using Item = std::variant<WaitingPiece, ChargedFold, StartOver, StageEnding>;

  explicit Inbox(std::shared_ptr<const Stage> stage) : stage_(std::move(stage)) {}

  [[nodiscard]] const std::shared_ptr<const Stage>& stage() const { return stage_; }

  void put(Item item) {
    const std::scoped_lock lock(mutex_);
    items_.push_back(std::move(item));
    filled_.notify_one();
  }

  [[nodiscard]] std::optional<Item> take(Duration patience) {
    std::unique_lock lock(mutex_);
    if (!filled_.wait_for(lock, patience, [this] { return !items_.empty(); })) return std::nullopt;
    std::optional<Item> item(std::move(items_.front()));
    items_.pop_front();
    return item;
  }

 private:
  std::shared_ptr<const Stage> stage_;
  std::mutex mutex_;
  std::condition_variable filled_;
  std::deque<Item> items_;
};

}  // namespace gridfold
