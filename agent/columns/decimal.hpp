// Which doubles stand for decimals. It depends on the value alone, so every node and every encoding agrees.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>

namespace gridfold {

inline constexpr int kMaxScale = 9;                              // Places after the point; finer is a true double.
inline constexpr std::int64_t kMaxDigits = 999'999'999'999'999;  // A double tells all decimals of 15 digits apart.

[[nodiscard]] constexpr std::int64_t power_of_ten(int exponent) {
  constexpr std::array<std::int64_t, kMaxScale + 1> kPowers{1,       10,        100,        1'000,       10'000,
                                                            100'000, 1'000'000, 10'000'000, 100'000'000, 1'000'000'000};
  return kPowers[static_cast<std::size_t>(exponent)];
}

// digits / 10^scale.
struct Decimal {
  std::int64_t digits = 0;
  int scale = 0;

  [[nodiscard]] double value() const { return static_cast<double>(digits) / static_cast<double>(power_of_ten(scale)); }
};

// Adding this to a double below 2^51 rounds it to an integer, which is then the low bits of the sum.
inline constexpr double kRoundingShift = 0x1.8p52;

// Conversions below 2^51. Few processors convert 64-bit integers in vectors, but all can add into a double's low bits.
[[nodiscard]] inline double small_to_double(std::int64_t value) {
  const auto bits = static_cast<std::uint64_t>(value) + std::bit_cast<std::uint64_t>(kRoundingShift);
  return std::bit_cast<double>(bits) - kRoundingShift;
}
[[nodiscard]] inline std::int64_t small_to_integer(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value + kRoundingShift);
  return static_cast<std::int64_t>(bits - std::bit_cast<std::uint64_t>(kRoundingShift));
}

// The digits that give back exactly `value` at `scale`, if any do. None do for -0.0.
[[nodiscard]] inline std::optional<std::int64_t> digits_at(double value, int scale) {
  const auto power = static_cast<double>(power_of_ten(scale));
  const double digits = (value * power + kRoundingShift) - kRoundingShift;
  const bool same = std::bit_cast<std::uint64_t>(digits / power) == std::bit_cast<std::uint64_t>(value);
  if (!same || !(std::abs(digits) <= static_cast<double>(kMaxDigits))) return std::nullopt;
  return static_cast<std::int64_t>(digits);
}

// `value` with as many places as its size allows. A decimal of fewer places is one of more, so one trial decides.
[[nodiscard]] inline std::optional<Decimal> longest_decimal(double value) {
  int scale = kMaxScale;
  while (scale > 0 && std::abs(value) * static_cast<double>(power_of_ten(scale)) > kMaxDigits + 0.5) --scale;
  const auto digits = digits_at(value, scale);
  return digits ? std::optional(Decimal{*digits, scale}) : std::nullopt;
}

[[nodiscard]] inline std::optional<Decimal> shortest_decimal(double value) {
  auto decimal = longest_decimal(value);
  while (decimal && decimal->scale > 0 && decimal->digits % 10 == 0) {
    decimal = Decimal{decimal->digits / 10, decimal->scale - 1};
  }
  return decimal;
}

}  // namespace gridfold
