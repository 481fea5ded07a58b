// Running totals that do not drift: an exact one for integers, and a compensated one for doubles.
#pragma once

#include <cmath>
#include <cstdint>

#include "agent/columns/decimal.hpp"

namespace gridfold::engine {

// high * 2^64 + low, both signed, so that `high` is 0 for any total that fits 64 bits. 32-bit ARM has no __int128.
struct WideTotal {
  std::int64_t low = 0;
  std::int64_t high = 0;

  void add(std::int64_t term) {
    if (__builtin_add_overflow(low, term, &low)) high += term < 0 ? -1 : 1;
  }
  void add(const WideTotal& other) {
    add(other.low);
    high += other.high;
  }

  // `factor` is below 2^31.
  void add_product(std::int64_t term, std::int64_t factor) {
    const std::int64_t upper = (term >> 32) * factor;
    add((term & 0xFFFF'FFFF) * factor);
    const auto middle = static_cast<std::int32_t>(upper);
    add({std::int64_t{middle} * (std::int64_t{1} << 32), (upper - middle) >> 32});
  }

  // total / (10^scale * count). It is rounded once where both sides fit a double, so equal means are equal.
  [[nodiscard]] double quotient(int scale, std::int64_t count) const;
};

// Knuth's two-sum: `error` gathers what each addition rounds away. T is a double or a vector of them.
template <class T>
struct Compensated {
  T sum{};
  T error{};

  void add(const T& term) {
    const T total = sum + term;
    const T taken = total - sum;
    error += (sum - (total - taken)) + (term - taken);
    sum = total;
  }
  void add(const Compensated& other) {
    add(other.sum);
    error += other.error;
  }
  [[nodiscard]] double value() const { return std::isfinite(sum) && std::isfinite(error) ? sum + error : sum; }
};

}  // namespace gridfold::engine
