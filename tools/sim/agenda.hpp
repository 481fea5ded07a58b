// Made-up time: what is to happen, and when.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "schema/units.hpp"

namespace gridfold::sim {

using Action = std::function<void()>;

// Time starts at zero.
[[nodiscard]] constexpr double seconds_at(Instant time) { return to_seconds(time.time_since_epoch()); }
[[nodiscard]] Instant instant_at(double seconds);  // Rounded up; kNever for what is centuries away.

class Agenda {
 public:
  [[nodiscard]] Instant now() const { return now_; }
  [[nodiscard]] double seconds() const { return seconds_at(now_); }

  // Actions of one instant run in the order in which they were added. A time that has passed means now.
  void at(Instant time, Action action);

  // Runs the next action. False where there is none.
  bool step();

 private:
  struct Entry {
    Instant time;
    std::uint64_t number;
    std::size_t action;
    auto operator<=>(const Entry&) const = default;
  };

  Instant now_{};
  std::uint64_t added_ = 0;
  std::vector<Entry> heap_;
  std::vector<Action> actions_;  // Apart from the heap, which then moves only plain numbers.
  std::vector<std::size_t> free_actions_;
};

}  // namespace gridfold::sim
