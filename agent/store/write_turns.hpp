// Whose turn it is to change the store. A long import pauses for brief writes, so that collection does not wait for it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

namespace gridfold {

class Revision;

class WriteTurns {
 public:
  using Turn = std::unique_lock<std::mutex>;

  [[nodiscard]] Turn take();          // No other write is under way.
  [[nodiscard]] Turn take_briefly();  // One may be `paused`, whose staged splits must then not be swept.

  // For the holder of a turn.
  [[nodiscard]] const Revision* paused() const { return paused_; }
  void wait_for_paused(Turn& turn);                     // Until it has ended.
  void make_way(Turn& turn, const Revision& revision);  // Pauses while brief writes wait.

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<int> brief_writes_waiting_ = 0;
  const Revision* paused_ = nullptr;
};

}  // namespace gridfold
