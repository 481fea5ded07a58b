#include "tools/sim/agenda.hpp"

#include <algorithm>
#include <utility>

namespace gridfold::sim {

Instant instant_at(double seconds) {
  constexpr double kCentury = 3e9;
  return seconds < kCentury ? Instant(std::chrono::ceil<Duration>(std::chrono::duration<double>(seconds))) : kNever;
}

void Agenda::at(Instant time, Action action) {
  if (time == kNever) return;
  if (free_actions_.empty()) {
    free_actions_.push_back(actions_.size());
    actions_.emplace_back();
  }
  actions_[free_actions_.back()] = std::move(action);
  heap_.push_back({std::max(time, now_), added_++, free_actions_.back()});
  free_actions_.pop_back();
  std::ranges::push_heap(heap_, std::greater());
}

bool Agenda::step() {
  if (heap_.empty()) return false;
  std::ranges::pop_heap(heap_, std::greater());
  const Entry next = heap_.back();
  heap_.pop_back();
  now_ = next.time;
  free_actions_.push_back(next.action);
  std::exchange(actions_[next.action], {})();
  return true;
}

}  // namespace gridfold::sim
