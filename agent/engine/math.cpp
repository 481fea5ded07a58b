// Rounding, and the functions of the C library.
#include <algorithm>
#include <cmath>

#include "agent/columns/decimal.hpp"
#include "agent/engine/function.hpp"

namespace gridfold::engine {
namespace {

constexpr const char* kOverflow = "a BIGINT overflows: cast it to DOUBLE";

// Each maps digits to digits of the same scale, where `one` is how 1 is written, and maps a double.
struct Absolute {
  static std::int64_t apply(std::int64_t digits, std::int64_t) { return digits < 0 ? -digits : digits; }
  static double apply(double value) { return std::abs(value); }
};
struct Truncate {
  static std::int64_t apply(std::int64_t digits, std::int64_t one) { return digits - digits % one; }
  static double apply(double value) { return std::trunc(value); }
};
struct Floor {
  static std::int64_t apply(std::int64_t digits, std::int64_t one) {
    return Truncate::apply(digits < 0 ? digits - (one - 1) : digits, one);
  }
  static double apply(double value) { return std::floor(value); }
};
struct Ceiling {
  static std::int64_t apply(std::int64_t digits, std::int64_t one) { return -Floor::apply(-digits, one); }
  static double apply(double value) { return std::ceil(value); }
};

// Halves go away from zero.
class Round {
 public:
  explicit Round(std::int64_t places)
      : places_(std::clamp<std::int64_t>(places, -400, 400)), power_(std::pow(10.0, std::abs(places_))) {}

  [[nodiscard]] std::int64_t apply(std::int64_t digits, std::int64_t one) const {
    std::int64_t unit = one;
    for (std::int64_t i = 0; i < places_ && unit > 1; ++i) unit /= 10;
    for (std::int64_t i = 0; i > places_; --i) {
      if (__builtin_mul_overflow(unit, 10, &unit)) return 0;
    }
    const std::int64_t rest = digits % unit;
    return digits - rest + (2 * rest >= unit ? unit : 2 * rest <= -unit ? -unit : 0);
  }
  [[nodiscard]] double apply(double value) const {
    const double rounded = places_ < 0 ? std::round(value / power_) * power_ : std::round(value * power_) / power_;
    return std::isfinite(rounded) ? rounded : places_ < 0 ? 0 : value;
  }

 private:
  std::int64_t places_;
  double power_;
};

template <class Compute>
void map_reals(Call& call, const Compute& compute) {
  const double* in = call.floating(call.arity() - 1).reals.read();
  double* out = call.out.reals.write();
  call.out.floating = true;
  for (std::size_t i = 0; i < call.size; ++i) out[i] = compute(in[i]);
}

template <class Op>
void on_reals(Call& call, const Op& op) {
  map_reals(call, [&](double value) { return op.apply(value); });
}

template <class Op>
void on_decimals(Call& call, const Op& op) {
  if (const Vector& in = call[call.arity() - 1]; !in.floating) {
    std::int64_t* out = call.out.integers.write();
    for (std::size_t i = 0; i < call.size; ++i) out[i] = op.apply(in.integers[i], power_of_ten(in.scale));
    call.out.scale = in.scale;
    call.out.bounds = measure(out, call.size);
    if (call.out.bounds.within(kMaxDigits)) return;
  }
  map_reals(call, [&](double value) {
    const auto decimal = longest_decimal(value);
    if (!decimal) return op.apply(value);
    return Decimal{op.apply(decimal->digits, power_of_ten(decimal->scale)), decimal->scale}.value();
  });
}

// These operations keep the sign or, for abs, drop it, so a wrong sign shows an overflow.
template <class Op>
void on_integers(Call& call, const Op& op) {
  const std::int64_t* in = call[call.arity() - 1].integers.read();
  std::int64_t* out = call.out.integers.write();
  for (std::size_t i = 0; i < call.size; ++i) {
    out[i] = op.apply(in[i], 1);
    const bool negative = in[i] < 0 && !std::is_same_v<Op, Absolute>;
    if (negative ? out[i] > 0 : out[i] < 0) call.set_fault(i, kOverflow);
  }
  call.out.bounds = measure(out, call.size);
}

template <class Op, void (*kApply)(Call&, const Op&)>
void plain(Call& call) {
  kApply(call, Op());
}

template <void (*kApply)(Call&, const Round&)>
void rounded(Call& call) {
  kApply(call, Round(call.setting(0)));
}

void sign(Call& call) {
  const double* in = call.floating(0).reals.read();
  std::int64_t* out = call.out.integers.write();
  for (std::size_t i = 0; i < call.size; ++i) out[i] = (in[i] > 0 ? 1 : 0) - (in[i] < 0 ? 1 : 0);
  call.out.bounds = {-1, 1};
}

// Each gives the reason why a value is outside a function's domain, or null.
const char* anything(double) { return nullptr; }
const char* not_negative(double x) { return x < 0 ? "cannot take the square root of a negative number" : nullptr; }
const char* positive(double x) { return x <= 0 ? "cannot take the logarithm of zero or a negative number" : nullptr; }
const char* finite(double x) { return std::isinf(x) ? "an angle is infinite" : nullptr; }
const char* within_one(double x) { return std::abs(x) > 1 ? "asin and acos take numbers from -1 to 1" : nullptr; }

double to_degrees(double radians) { return radians * (180 / M_PI); }
double to_radians(double degrees) { return degrees * (M_PI / 180); }

template <double (*kCompute)(double), const char* (*kObjection)(double) = anything>
void unary(Call& call) {
  map_reals(call, [](double value) { return kCompute(value); });
  if (kObjection == anything) return;
  const double* in = call.floating(0).reals.read();
  for (std::size_t i = 0; i < call.size; ++i) {
    if (const char* reason = kObjection(in[i])) call.set_fault(i, reason);
  }
}

template <double (*kCompute)(double, double)>
void binary(Call& call) {
  const double* first = call.floating(0).reals.read();
  map_reals(call, [&](double second) { return kCompute(*first++, second); });
}

}  // namespace

std::vector<Function> math_functions() {
  using enum ValueType;
  return {
      {{"abs", {integer}, integer}, plain<Absolute, on_integers>},
      {{"abs", {decimal}, decimal}, plain<Absolute, on_decimals>},
      {{"abs", {real}, real}, plain<Absolute, on_reals>},
      {{"floor", {decimal}, decimal}, plain<Floor, on_decimals>},
      {{"floor", {real}, real}, plain<Floor, on_reals>},
      {{"ceil", {decimal}, decimal}, plain<Ceiling, on_decimals>},
      {{"ceil", {real}, real}, plain<Ceiling, on_reals>},
      {{"trunc", {integer}, integer}, plain<Truncate, on_integers>},
      {{"trunc", {decimal}, decimal}, plain<Truncate, on_decimals>},
      {{"trunc", {real}, real}, plain<Truncate, on_reals>},
      {{"$round", {integer, integer}, integer, 1}, rounded<on_integers>},  // The places come first.
      {{"$round", {integer, decimal}, decimal, 1}, rounded<on_decimals>},
      {{"$round", {integer, real}, real, 1}, rounded<on_reals>},
      {{"sign", {real}, integer}, sign},
      {{"sqrt", {real}, real}, unary<std::sqrt, not_negative>},
      {{"cbrt", {real}, real}, unary<std::cbrt>},
      {{"exp", {real}, real}, unary<std::exp>},
      {{"ln", {real}, real}, unary<std::log, positive>},
      {{"log2", {real}, real}, unary<std::log2, positive>},
      {{"log10", {real}, real}, unary<std::log10, positive>},
      {{"pow", {real, real}, real}, binary<std::pow>},
      {{"sin", {real}, real}, unary<std::sin, finite>},
      {{"cos", {real}, real}, unary<std::cos, finite>},
      {{"tan", {real}, real}, unary<std::tan, finite>},
      {{"asin", {real}, real}, unary<std::asin, within_one>},
      {{"acos", {real}, real}, unary<std::acos, within_one>},
      {{"atan", {real}, real}, unary<std::atan>},
      {{"atan2", {real, real}, real}, binary<std::atan2>},
      {{"degrees", {real}, real}, unary<to_degrees>},
      {{"radians", {real}, real}, unary<to_radians>},
  };
}

}  // namespace gridfold::engine
