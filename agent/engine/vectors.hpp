// Changes a vector's form. Each function that takes `scratch` gives back `in` itself where there is nothing to do.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <span>

#include "agent/columns/vector.hpp"

namespace gridfold::engine {

// One 1 or 0 for each row of a block, saying which rows count. Null means all.
using Mask = const std::int64_t*;

[[nodiscard]] Mask all_rows();  // kBlockRows ones, for loops that want no special case.
[[nodiscard]] inline Mask mask_or_all(Mask mask) { return mask == nullptr ? all_rows() : mask; }

// `a` and `b`. The result is one of them, or is in `scratch`, which either may already be.
[[nodiscard]] Mask both(Mask a, Mask b, std::uint32_t rows, Lanes<std::int64_t>& scratch);

[[nodiscard]] std::uint32_t count_rows(Mask mask, std::uint32_t rows);

// The numbers of the rows that count, in `room`.
[[nodiscard]] std::span<std::uint32_t> rows_of(Mask mask, std::uint32_t rows,
                                               std::span<std::uint32_t, kBlockRows> room);

[[nodiscard]] inline Mask validity(const Vector& vector) { return vector.nullable ? vector.valid.read() : nullptr; }

// The index of the value that `row` has.
[[nodiscard]] std::uint32_t index_of_row(const Vector& vector, std::uint32_t row);

// Runs written out as `size` values, one a row. A constant may be spread to any size.
[[nodiscard]] const Vector& spread(const Vector& in, std::uint32_t size, Vector& scratch);

// Reals as doubles.
[[nodiscard]] const Vector& as_floating(const Vector& in, Vector& scratch);

// Turns doubles back into scaled integers if all are decimals, on which exact arithmetic is many times quicker.
void restore_digits(Vector& decimals);

// Scaled decimals with `scale` places, no fewer than they have; null where they would be too long.
[[nodiscard]] const Vector* as_scale(const Vector& in, int scale, Vector& scratch);

// Any number as an integer that compares as SQL says, whichever way its block was encoded.
[[nodiscard]] const Vector& as_words(const Vector& in, Vector& scratch);

// The word of a double: the zeros are equal, and NaN equals itself and is above all else.
[[nodiscard]] inline std::int64_t word_of(double value) {
  constexpr std::int64_t kNan = std::bit_cast<std::int64_t>(std::numeric_limits<double>::quiet_NaN());
  const std::int64_t bits = value != value ? kNan : std::bit_cast<std::int64_t>(value + 0.0);
  return bits < 0 ? bits ^ std::numeric_limits<std::int64_t>::max() : bits;
}
[[nodiscard]] inline double real_of(std::int64_t word) {
  return std::bit_cast<double>(word < 0 ? word ^ std::numeric_limits<std::int64_t>::max() : word);
}

[[nodiscard]] Bounds measure(const std::int64_t* values, std::uint32_t count);

// False where surely none of a floating vector's values is a decimal, so that none needs looking at by itself.
[[nodiscard]] bool may_hold_decimals(const Vector& floating);

}  // namespace gridfold::engine
