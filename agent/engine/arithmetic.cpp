// + - * / and %. Integers fault on overflow. Two decimals give their exact result where that is a decimal too, and
// otherwise what doubles give. The loops over whole blocks of scaled integers are shortcuts to the same values.
#include <algorithm>
#include <cmath>
#include <optional>

#include "agent/columns/decimal.hpp"
#include "agent/columns/simd.hpp"
#include "agent/engine/function.hpp"

namespace gridfold::engine {
namespace {

// `overflows` is the checked form for integers. A sum's operands need one scale; a product's scales add up.
struct Add {
  static constexpr bool kAddsScales = false;
  static auto apply(auto a, auto b) { return a + b; }
  static bool overflows(std::int64_t a, std::int64_t b, std::int64_t* out) { return __builtin_add_overflow(a, b, out); }
};
struct Subtract {
  static constexpr bool kAddsScales = false;
  static auto apply(auto a, auto b) { return a - b; }
  static bool overflows(std::int64_t a, std::int64_t b, std::int64_t* out) { return __builtin_sub_overflow(a, b, out); }
};
struct Multiply {
  static constexpr bool kAddsScales = true;
  static auto apply(auto a, auto b) { return a * b; }
  static bool overflows(std::int64_t a, std::int64_t b, std::int64_t* out) { return __builtin_mul_overflow(a, b, out); }
};
struct Divide {
  static double apply(double a, double b) { return a / b; }
};
struct Remainder {
  static constexpr bool kAddsScales = false;
  static double apply(double a, double b) { return std::fmod(a, b); }
  static bool overflows(std::int64_t a, std::int64_t b, std::int64_t* out) {
    *out = b == 0 || b == -1 ? 0 : a % b;
    return false;
  }
};

template <class Op, class T>
GRIDFOLD_KERNEL void apply_all(const T* a, const T* b, std::uint32_t size, T* out) {
  for (std::size_t i = 0; i < size; ++i) out[i] = Op::apply(a[i], b[i]);
}

// nullopt where some result might overflow. The extremes of these operations lie at the corners.
template <class Op>
std::optional<Bounds> result_bounds(const Bounds& a, const Bounds& b) {
  std::array<std::int64_t, 4> corners{};
  if (Op::overflows(a.low, b.low, corners.data()) || Op::overflows(a.low, b.high, &corners[1]) ||
      Op::overflows(a.high, b.low, &corners[2]) || Op::overflows(a.high, b.high, &corners[3])) {
    return std::nullopt;
  }
  return Bounds{std::ranges::min(corners), std::ranges::max(corners)};
}

template <class Op>
void checked_integers(Call& call) {
  const std::int64_t* a = call[0].integers.read();
  const std::int64_t* b = call[1].integers.read();
  std::int64_t* out = call.out.integers.write();
  for (std::size_t i = 0; i < call.size; ++i) {
    if (Op::overflows(a[i], b[i], out + i)) call.set_fault(i, "a BIGINT overflows: cast an operand to DOUBLE");
  }
  call.out.bounds = measure(out, call.size);
}

template <class Op>
void on_integers(Call& call) {
  const auto bounds = result_bounds<Op>(call.shape(0).bounds, call.shape(1).bounds);
  if (!bounds) return checked_integers<Op>(call);
  call.out.bounds = *bounds;
  apply_all<Op>(call[0].integers.read(), call[1].integers.read(), call.size, call.out.integers.write());
}

template <class Op>
void on_reals(Call& call) {
  call.out.floating = true;
  apply_all<Op>(call.floating(0).reals.read(), call.floating(1).reals.read(), call.size, call.out.reals.write());
}

template <class Op>
std::optional<double> exact_result(double left, double right) {
  auto a = shortest_decimal(left);
  auto b = a ? shortest_decimal(right) : std::nullopt;
  if (!a || !b) return std::nullopt;
  Decimal result{.scale = Op::kAddsScales ? a->scale + b->scale : std::max(a->scale, b->scale)};
  const auto lengthen = [&](Decimal& operand) {
    return Op::kAddsScales ||
           !Multiply::overflows(operand.digits, power_of_ten(result.scale - operand.scale), &operand.digits);
  };
  if (!lengthen(*a) || !lengthen(*b) || Op::overflows(a->digits, b->digits, &result.digits)) return std::nullopt;
  for (; result.scale > 0 && result.digits % 10 == 0; --result.scale) result.digits /= 10;
  if (result.scale > kMaxScale || result.digits > kMaxDigits || result.digits < -kMaxDigits) return std::nullopt;
  return result.value();
}

template <class Op>
void on_each_decimal(Call& call) {
  const Vector& a = call.floating(0);
  const Vector& b = call.floating(1);
  double* out = call.out.reals.write();
  call.out.floating = true;
  apply_all<Op>(a.reals.read(), b.reals.read(), call.size, out);
  if (!may_hold_decimals(a) || !may_hold_decimals(b)) return;
  for (std::size_t i = 0; i < call.size; ++i) out[i] = exact_result<Op>(a.reals[i], b.reals[i]).value_or(out[i]);
}

template <class Op>
void on_decimals(Call& call) {
  if (call.shape(0).floating || call.shape(1).floating) return on_each_decimal<Op>(call);
  const auto [a, b] = Op::kAddsScales ? std::pair<const Vector&, const Vector&>(call[0], call[1]) : call.alike(0, 1);
  const int scale = Op::kAddsScales ? a.scale + b.scale : a.scale;
  const auto bounds = result_bounds<Op>(a.bounds, b.bounds);
  if (a.floating || scale > kMaxScale || !bounds || !bounds->within(kMaxDigits)) return on_each_decimal<Op>(call);
  call.out.scale = scale;
  call.out.bounds = *bounds;
  apply_all<Op>(a.integers.read(), b.integers.read(), call.size, call.out.integers.write());
}

void decimal_remainder(Call& call) {
  const auto [a, b] = call.alike(0, 1);
  if (a.floating) return on_each_decimal<Remainder>(call);
  std::int64_t* out = call.out.integers.write();
  for (std::size_t i = 0; i < call.size; ++i) Remainder::overflows(a.integers[i], b.integers[i], out + i);
  call.out.scale = a.scale;
  call.out.bounds = measure(out, call.size);
}

// As in DuckDB, an exact remainder by zero is NULL.
template <void (*kCompute)(Call&)>
void null_by_zero(Call& call) {
  kCompute(call);
  const Vector& divisor = call.words(1);
  for (std::size_t i = 0; i < call.size; ++i) {
    if (divisor.integers[i] == 0) call.set_null(i);
  }
}

}  // namespace

std::vector<Function> arithmetic_functions() {
  using enum ValueType;
  return {
      {{"+", {integer, integer}, integer}, on_integers<Add>},
      {{"+", {decimal, decimal}, decimal}, on_decimals<Add>},
      {{"+", {real, real}, real}, on_reals<Add>},
      {{"-", {integer, integer}, integer}, on_integers<Subtract>},
      {{"-", {decimal, decimal}, decimal}, on_decimals<Subtract>},
      {{"-", {real, real}, real}, on_reals<Subtract>},
      {{"*", {integer, integer}, integer}, on_integers<Multiply>},
      {{"*", {decimal, decimal}, decimal}, on_decimals<Multiply>},
      {{"*", {real, real}, real}, on_reals<Multiply>},
      {{"/", {real, real}, real}, on_reals<Divide>},
      {{"%", {integer, integer}, integer}, null_by_zero<checked_integers<Remainder>>},
      {{"%", {decimal, decimal}, decimal}, null_by_zero<decimal_remainder>},
      {{"%", {real, real}, real}, on_reals<Remainder>},
  };
}

}  // namespace gridfold::engine
