#include "agent/store/write_turns.hpp"

namespace gridfold {

WriteTurns::Turn WriteTurns::take() {
  Turn turn(mutex_);
  wait_for_paused(turn);
  return turn;
}

WriteTurns::Turn WriteTurns::take_briefly() {
  ++brief_writes_waiting_;
  Turn turn(mutex_);
  --brief_writes_waiting_;
  changed_.notify_all();
  return turn;
}

void WriteTurns::wait_for_paused(Turn& turn) {
  changed_.wait(turn, [this] { return paused_ == nullptr; });
}

void WriteTurns::make_way(Turn& turn, const Revision& revision) {
  if (brief_writes_waiting_ == 0) return;
  paused_ = &revision;
  changed_.wait(turn, [this] { return brief_writes_waiting_ == 0; });
  paused_ = nullptr;
  changed_.notify_all();
}

}  // namespace gridfold
