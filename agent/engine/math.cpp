// Rounding, and the functions of the C library.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "agent/columns/decimal.hpp"
#include "agent/columns/simd.hpp"
#include "agent/engine/function.hpp"

namespace gridfold::engine {
namespace {

constexpr const char* kOverflow = "a BIGINT overflows: cast it to DOUBLE";

template <class Compute, class In, class Out>
GRIDFOLD_KERNEL void map_all(const In* in, std::uint32_t size, Compute compute, Out* out) {
  for (std::size_t i = 0; i < size; ++i) out[i] = compute(in[i]);
}

// The number is the last argument, after any settings.
template <class Compute>
void map_reals(Call& call, const Compute& compute) {
  call.out.floating = true;
  map_all(call.floating(call.arity() - 1).reals.read(), call.size, compute, call.out.reals.write());
}

// False where the digits grew too long for a decimal.
template <class Compute>
bool map_digits(Call& call, const Compute& compute) {
  const Vector& in = call[call.arity() - 1];
  map_all(in.integers.read(), call.size, compute, call.out.integers.write());
  call.out.scale = in.scale;
  call.out.bounds = measure(call.out.integers.read(), call.size);
  return call.out.bounds.within(kMaxDigits);
}

void absolute(Call& call) {
  if (call.shape(0).floating) return map_reals(call, [](double value) { return std::abs(value); });
  map_digits(call, [](std::int64_t digits) { return digits < 0 ? -digits : digits; });
  for (std::size_t i = 0; call.out.bounds.low < 0 && i < call.size; ++i) {
    if (call.out.integers[i] < 0) call.set_fault(i, kOverflow);
  }
}

// std::round, in a form that vectorises.
double round_half_away(double value) { return std::trunc(value + std::copysign(0.49999999999999994, value)); }

std::int64_t places_asked(const Call& call) {
  constexpr std::int64_t kBeyondAnyDouble = 400;
  return call.arity() == 1 ? 0 : std::clamp(call.setting(0), -kBeyondAnyDouble, kBeyondAnyDouble);
}

// Rounds to a number of places, by a function that rounds to whole numbers.
template <double (*kWhole)(double)>
class Rounding {
 public:
  explicit Rounding(const Call& call) : places_(places_asked(call)), power_(std::pow(10.0, std::abs(places_))) {}

  [[nodiscard]] double of_real(double value) const {
    const double rounded = places_ < 0 ? kWhole(value / power_) * power_ : kWhole(value * power_) / power_;
    return std::isfinite(rounded) ? rounded : places_ < 0 ? 0 : value;
  }

  // Digits are below 2^50, so their quotient by a power of ten never rounds across a whole or a half.
  [[nodiscard]] auto of_digits(int scale) const {
    double unit = 1;
    for (std::int64_t place = std::max<std::int64_t>(places_, scale - 16); place < scale; ++place) unit *= 10;
    return [unit](std::int64_t digits) { return small_to_integer(kWhole(small_to_double(digits) / unit) * unit); };
  }

 private:
  std::int64_t places_;
  double power_;
};

template <double (*kWhole)(double)>
void round_reals(Call& call) {
  map_reals(call, [rounding = Rounding<kWhole>(call)](double value) { return rounding.of_real(value); });
}

template <double (*kWhole)(double)>
void round_decimals(Call& call) {
  const Rounding<kWhole> rounding(call);
  const Shape& in = call.shape(call.arity() - 1);
  if (!in.floating && map_digits(call, rounding.of_digits(in.scale))) return;
  const double* values = call.floating(call.arity() - 1).reals.read();
  call.out.floating = true;
  std::transform(values, values + call.size, call.out.reals.write(), [&](double value) {
    const auto decimal = longest_decimal(value);
    if (!decimal) return rounding.of_real(value);
    return Decimal{rounding.of_digits(decimal->scale)(decimal->digits), decimal->scale}.value();
  });
}

void round_integers(Call& call) {
  std::int64_t unit = 1;
  bool beyond_all = false;
  for (std::int64_t place = places_asked(call); place < 0; ++place)
    beyond_all |= __builtin_mul_overflow(unit, 10, &unit);
  const std::int64_t* in = call[call.arity() - 1].integers.read();
  std::int64_t* out = call.out.integers.write();
  for (std::size_t i = 0; i < call.size; ++i) {
    const std::int64_t rest = beyond_all ? in[i] : in[i] % unit;
    const std::int64_t carry = beyond_all ? 0 : 2 * rest / unit * unit;
    if (__builtin_add_overflow(in[i] - rest, carry, out + i)) call.set_fault(i, kOverflow);
  }
  call.out.bounds = measure(out, call.size);
}

void sign(Call& call) {
  const double* in = call.floating(0).reals.read();
  std::int64_t* out = call.out.integers.write();
  for (std::size_t i = 0; i < call.size; ++i) out[i] = (in[i] > 0 ? 1 : 0) - (in[i] < 0 ? 1 : 0);
  call.out.bounds = {-1, 1};
}

template <bool (*kTest)(double)>
void test_reals(Call& call) {
  map_all(call.floating(0).reals.read(), call.size, kTest, call.out.integers.write());
}
bool is_nan(double value) { return std::isnan(value); }
bool is_infinite(double value) { return std::isinf(value); }
bool is_finite(double value) { return std::isfinite(value); }

// Four significant digits: within 0.05% of the value, and only 9,000 values for each power of ten.
void coarsen(Call& call) {
  constexpr int kFarthest = 312;  // Beyond any double's decade, and three more places.
  static const auto table = [] {
    std::array<double, 2 * kFarthest + 1> all{};
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = std::pow(10.0, static_cast<double>(i) - kFarthest);
    return all;
  }();
  map_reals(call, [powers = &table[kFarthest]](double value) {
    if (!std::isnormal(value)) return value;
    const int twos = static_cast<int>(std::bit_cast<std::uint64_t>(std::abs(value)) >> 52) - 1023;
    const int about = (twos * 78'913) >> 18;  // twos * log10(2), which is the decade or one less.
    const int places = 3 - about - (std::abs(value) >= powers[about + 1] ? 1 : 0);
    const double power = powers[std::abs(places)];
    const double rounded = places < 0 ? round_half_away(value / power) * power : round_half_away(value * power) / power;
    return std::isfinite(rounded) ? rounded : value;
  });
}

// The values that a function does not take.
struct Negative {
  static constexpr const char* kReason = "cannot take the square root of a negative number";
  static bool holds(double x) { return x < 0; }
};
struct NotPositive {
  static constexpr const char* kReason = "cannot take the logarithm of zero or a negative number";
  static bool holds(double x) { return x <= 0; }
};
struct Infinite {
  static constexpr const char* kReason = "an angle is infinite";
  static bool holds(double x) { return std::isinf(x); }
};
struct BeyondOne {
  static constexpr const char* kReason = "asin and acos take numbers from -1 to 1";
  static bool holds(double x) { return std::abs(x) > 1; }
};

template <class Refused>
GRIDFOLD_KERNEL void refuse(Call& call, const double* in) {
  std::int64_t any = 0;
  for (std::size_t i = 0; i < call.size; ++i) any |= Refused::holds(in[i]) ? 1 : 0;
  for (std::size_t i = 0; any != 0 && i < call.size; ++i) {
    if (Refused::holds(in[i])) call.set_fault(i, Refused::kReason);
  }
}

double to_degrees(double radians) { return radians * (180 / M_PI); }
double to_radians(double degrees) { return degrees * (M_PI / 180); }

template <double (*kCompute)(double), class... Refused>
void unary(Call& call) {
  map_reals(call, [](double value) { return kCompute(value); });
  (refuse<Refused>(call, call.floating(0).reals.read()), ...);
}

template <double (*kCompute)(double, double)>
void binary(Call& call) {
  const double* first = call.floating(0).reals.read();
  std::transform(first, first + call.size, call.floating(1).reals.read(), call.out.reals.write(), kCompute);
  call.out.floating = true;
}

// A square is by far the commonest, and the C library takes as long over it as over any other.
void power_of(Call& call) {
  const bool squares = call.shape(1).size == 1 && call.floating(1).reals[0] == 2;
  if (!squares) return binary<std::pow>(call);
  call.out.floating = true;
  map_all(call.floating(0).reals.read(), call.size, [](double value) { return value * value; }, call.out.reals.write());
}

}  // namespace

std::vector<Function> math_functions() {
  using enum ValueType;
  return {
      {{"abs", {integer}, integer}, absolute},
      {{"abs", {decimal}, decimal}, absolute},
      {{"abs", {real}, real}, absolute},
      {{"floor", {decimal}, decimal}, round_decimals<std::floor>},
      {{"floor", {real}, real}, unary<std::floor>},
      {{"ceil", {decimal}, decimal}, round_decimals<std::ceil>},
      {{"ceil", {real}, real}, unary<std::ceil>},
      {{"trunc", {integer}, integer}, round_integers},
      {{"trunc", {decimal}, decimal}, round_decimals<std::trunc>},
      {{"trunc", {real}, real}, unary<std::trunc>},
      {{"$round", {integer, integer}, integer, 1}, round_integers},  // The places come first.
      {{"$round", {integer, decimal}, decimal, 1}, round_decimals<round_half_away>},
      {{"$round", {integer, real}, real, 1}, round_reals<round_half_away>},
      {{"sign", {real}, integer}, sign},
      {{"isnan", {real}, boolean}, test_reals<is_nan>},
      {{"isinf", {real}, boolean}, test_reals<is_infinite>},
      {{"isfinite", {real}, boolean}, test_reals<is_finite>},
      {{"$coarsened", {real}, real}, coarsen},
      {{"sqrt", {real}, real}, unary<std::sqrt, Negative>},
      {{"cbrt", {real}, real}, unary<std::cbrt>},
      {{"exp", {real}, real}, unary<std::exp>},
      {{"ln", {real}, real}, unary<std::log, NotPositive>},
      {{"log2", {real}, real}, unary<std::log2, NotPositive>},
      {{"log10", {real}, real}, unary<std::log10, NotPositive>},
      {{"pow", {real, real}, real}, power_of},
      {{"sin", {real}, real}, unary<std::sin, Infinite>},
      {{"cos", {real}, real}, unary<std::cos, Infinite>},
      {{"tan", {real}, real}, unary<std::tan, Infinite>},
      {{"asin", {real}, real}, unary<std::asin, BeyondOne>},
      {{"acos", {real}, real}, unary<std::acos, BeyondOne>},
      {{"atan", {real}, real}, unary<std::atan>},
      {{"atan2", {real, real}, real}, binary<std::atan2>},
      {{"degrees", {real}, real}, unary<to_degrees>},
      {{"radians", {real}, real}, unary<to_radians>},
  };
}

}  // namespace gridfold::engine
