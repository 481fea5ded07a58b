// Random numbers by name. A number depends on the seed and on what it is for, and not on which others were drawn, so
// a scenario with one key changed keeps all the rest.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <string_view>

namespace gridfold::lab {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(mix(seed)) {}

  [[nodiscard]] Dice operator[](std::uint64_t part) const { return Dice(state_ ^ part); }
  [[nodiscard]] Dice operator[](std::string_view purpose) const {
    Dice dice = *this;
    for (const char letter : purpose) dice = dice[static_cast<unsigned char>(letter)];
    return dice;
  }

  [[nodiscard]] std::uint64_t bits() const { return state_; }
  [[nodiscard]] double unit() const { return static_cast<double>(state_ >> 11) * 0x1p-53; }  // From 0, under 1.
  [[nodiscard]] double between(double low, double high) const { return low + unit() * (high - low); }

  [[nodiscard]] double exponential(double mean) const { return -mean * std::log(1 - unit()); }

  // Of mean 0 and variance 1, by the Box-Muller transform.
  [[nodiscard]] double normal() const {
    return std::sqrt(-2 * std::log(1 - unit())) * std::cos(2 * std::numbers::pi * Dice(state_).unit());
  }

 private:
  // SplitMix64's output function.
  static std::uint64_t mix(std::uint64_t bits) {
    bits += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  std::uint64_t state_;
};

}  // namespace gridfold::lab
