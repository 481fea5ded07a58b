#include "agent/engine/totals.hpp"

#include <array>

namespace gridfold::engine {
namespace {

// Divides a total by ten if that leaves nothing over, by long division in digits of 32 bits.
bool drop_zero(WideTotal& total) {
  if (total.high == 0) {
    if (total.low % 10 != 0) return false;
    total.low /= 10;
    return true;
  }
  const std::array digits{total.high, total.low >> 32, total.low & 0xFFFF'FFFF};
  std::array<std::int64_t, 3> tenth{};
  std::int64_t rest = 0;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    const std::int64_t part = rest * (std::int64_t{1} << 32) + digits[i];
    tenth[i] = part / 10;
    rest = part % 10;
  }
  if (rest != 0) return false;
  total = {tenth[2], tenth[0]};
  for (int quarter = 0; quarter < 4; ++quarter) total.add_product(tenth[1], std::int64_t{1} << 30);
  return true;
}

}  // namespace

double WideTotal::quotient(int scale, std::int64_t count) const {
  constexpr std::int64_t kExact = std::int64_t{1} << 53;
  WideTotal total = *this;
  const auto fits = [&] {
    return total.high == 0 && total.low < kExact && total.low > -kExact && count < kExact / power_of_ten(kMaxScale);
  };
  while (scale > 0 && !fits() && drop_zero(total)) --scale;
  const double digits = static_cast<double>(total.high) * 0x1p64 + static_cast<double>(total.low);
  return digits / (static_cast<double>(power_of_ten(scale)) * static_cast<double>(count));
}

}  // namespace gridfold::engine
