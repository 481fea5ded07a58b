// Reads the parts of a written timestamp from left to right. Each spelling of a stamp is a few calls of it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "agent/columns/calendar.hpp"

namespace gridfold {

class StampScanner {
 public:
  explicit StampScanner(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] bool at_digit() const { return !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; }
  [[nodiscard]] std::string_view rest() const { return rest_; }
  void advance(std::size_t bytes) { rest_.remove_prefix(bytes); }

  bool skip(char c) {
    if (!rest_.starts_with(c)) return false;
    advance(1);
    return true;
  }

  // A number of `least` to `most` digits (at most 9), or -1.
  int digits(int least, int most) {
    int value = 0;
    int count = 0;
    for (; count < most && at_digit(); ++count, advance(1)) value = value * 10 + (rest_[0] - '0');
    return count < least ? -1 : value;
  }

  // H:MM[:SS[.fraction]] up to 24:00, as nanoseconds. A fraction finer than a nanosecond is refused, not rounded.
  std::optional<std::int64_t> time_of_day() {
    const int hour = digits(1, 2);
    const int minute = skip(':') ? digits(2, 2) : -1;
    const bool has_seconds = skip(':');
    const int second = has_seconds ? digits(2, 2) : 0;
    if (hour < 0 || minute < 0 || minute > 59 || second < 0 || second > 59) return std::nullopt;
    std::int64_t nanos = ((hour * 60 + minute) * 60 + second) * kNanosPerSecond;
    if (has_seconds && (skip('.') || skip(','))) {
      if (!at_digit()) return std::nullopt;
      for (std::int64_t unit = kNanosPerSecond / 10; at_digit(); unit /= 10) {
        const int digit = digits(1, 1);
        if (unit == 0 && digit != 0) return std::nullopt;
        nanos += digit * unit;
      }
    }
    return nanos <= kNanosPerDay ? std::optional(nanos) : std::nullopt;
  }

  // `Z`, or +HH[[:]MM[:SS]], as nanoseconds. Where there is none, nothing is consumed.
  std::optional<std::int64_t> offset() {
    StampScanner ahead = *this;
    ahead.skip(' ');
    std::int64_t seconds = 0;
    if (!ahead.skip('Z') && !ahead.skip('z')) {
      const bool behind = ahead.skip('-');
      const int hours = behind || ahead.skip('+') ? ahead.digits(2, 2) : -1;
      const int minutes = ahead.skip(':') || ahead.at_digit() ? ahead.digits(2, 2) : 0;
      const int odd_seconds = ahead.skip(':') ? ahead.digits(2, 2) : 0;
      if (hours < 0 || hours > 23 || minutes < 0 || minutes > 59 || odd_seconds < 0) return std::nullopt;
      seconds = ((hours * 60 + minutes) * 60 + odd_seconds) * std::int64_t{behind ? -1 : 1};
    }
    *this = ahead;
    return seconds * kNanosPerSecond;
  }

 private:
  std::string_view rest_;
};

}  // namespace gridfold
