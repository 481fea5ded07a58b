#include "agent/columns/vector.hpp"

#include "agent/columns/decimal.hpp"
#include "agent/columns/simd.hpp"

namespace gridfold {
namespace {

GRIDFOLD_KERNEL void multiply(std::int64_t* values, std::uint32_t count, std::uint64_t factor) {
  for (std::size_t i = 0; i < count; ++i) {
    values[i] = static_cast<std::int64_t>(static_cast<std::uint64_t>(values[i]) * factor);
  }
}

GRIDFOLD_KERNEL void divide(const std::int64_t* digits, std::uint32_t count, double power, double* out) {
  for (std::size_t i = 0; i < count; ++i) out[i] = small_to_double(digits[i]) / power;
}

}  // namespace

void unscale(const std::int64_t* digits, std::uint32_t count, int scale, double* out) {
  divide(digits, count, static_cast<double>(power_of_ten(scale)), out);
}

bool rescale(Vector& decimals, int scale) {
  const std::int64_t factor = power_of_ten(scale - decimals.scale);
  if (!decimals.bounds.within(kMaxDigits / factor)) return false;
  if (factor > 1) multiply(decimals.integers.write(), decimals.size, static_cast<std::uint64_t>(factor));
  decimals.bounds = {decimals.bounds.low * factor, decimals.bounds.high * factor};
  decimals.scale = scale;
  return true;
}

}  // namespace gridfold
