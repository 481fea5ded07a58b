// Comparisons, three-valued logic and choice.
#include <algorithm>
#include <functional>

#include "agent/columns/simd.hpp"
#include "agent/engine/function.hpp"

namespace gridfold::engine {
namespace {

template <class Test, class T>
GRIDFOLD_KERNEL void test_all(const T* a, const T* b, std::uint32_t size, std::int64_t flip, std::int64_t* out) {
  for (std::size_t i = 0; i < size; ++i) out[i] = (Test()(a[i], b[i]) ? 1 : 0) ^ flip;
}

// Tests two arguments, and gives the validity of the second.
template <class Test>
Mask test_pair(Call& call, std::size_t first, std::size_t second, bool negated, std::int64_t* out) {
  if (!call.shape(first).floating && !call.shape(second).floating) {
    const auto [a, b] = call.alike(first, second);
    if (a.type == Type::text) {
      for (std::size_t i = 0; i < call.size; ++i) out[i] = Test()(a.texts[i], b.texts[i]) != negated;
      return validity(b);
    }
    if (!a.floating) {
      test_all<Test>(a.integers.read(), b.integers.read(), call.size, negated, out);
      return validity(b);
    }
  }
  const Vector& b = call.words(second);
  test_all<Test>(call.words(first).integers.read(), b.integers.read(), call.size, negated, out);
  return validity(b);
}

template <class Test, std::size_t kFirst, bool kNegated>
void compare(Call& call) {
  test_pair<Test>(call, kFirst, 1 - kFirst, kNegated, call.out.integers.write());
}

// True if any item equals the first argument; failing that, NULL if any is NULL.
GRIDFOLD_KERNEL void in_list(Call& call) {
  std::int64_t* found = call.out.integers.write();
  std::int64_t* valid = call.out.valid.write();
  const std::size_t size = call.size;
  std::fill_n(found, size, 0);
  std::fill_n(valid, size, 1);
  call.out.nullable = call.shape(0).nullable;
  alignas(64) std::array<std::int64_t, kBlockRows> equal;
  for (std::size_t item = 1; item < call.arity(); ++item) {
    const Mask known = mask_or_all(test_pair<std::equal_to<>>(call, 0, item, false, equal.data()));
    for (std::size_t i = 0; i < size; ++i) found[i] |= equal[i] & known[i];
    for (std::size_t i = 0; i < size; ++i) valid[i] &= known[i];
    call.out.nullable |= call.shape(item).nullable;
  }
  const Mask sought = mask_or_all(validity(call[0]));
  for (std::size_t i = 0; i < size; ++i) valid[i] = (valid[i] | found[i]) & sought[i];
}

// AND where `kDecisive` is 0 and OR where it is 1: an operand of that value decides, even beside NULL.
template <std::int64_t kDecisive>
GRIDFOLD_KERNEL void connect(Call& call) {
  const Vector& left = call[0];
  const Vector& right = call[1];
  const std::int64_t* a = left.integers.read();
  const std::int64_t* b = right.integers.read();
  std::int64_t* out = call.out.integers.write();
  const std::size_t size = call.size;
  for (std::size_t i = 0; i < size; ++i) out[i] = kDecisive == 1 ? a[i] | b[i] : a[i] & b[i];
  call.out.nullable = left.nullable || right.nullable;
  if (!call.out.nullable) return;
  const Mask a_known = mask_or_all(validity(left));
  const Mask b_known = mask_or_all(validity(right));
  std::int64_t* valid = call.out.valid.write();
  for (std::size_t i = 0; i < size; ++i) {
    valid[i] = (a_known[i] & (b_known[i] | (a[i] ^ kDecisive ^ 1))) | (b_known[i] & (b[i] ^ kDecisive ^ 1));
  }
}

bool has_value(const Vector& vector, std::uint32_t row, std::int64_t value) {
  const std::uint32_t index = index_of_row(vector, row);
  return !vector.is_null(index) && vector.integers[index] == value;
}

template <std::int64_t kDecisive>
bool other_is_undecided(std::size_t index, std::span<const Vector* const> arguments, std::uint32_t row) {
  return !has_value(*arguments[1 - index], row, kDecisive);
}

GRIDFOLD_KERNEL void invert(const std::int64_t* in, std::uint32_t size, std::int64_t* out) {
  for (std::size_t i = 0; i < size; ++i) out[i] = in[i] ^ 1;
}

void negate(Call& call) { invert(call[0].integers.read(), call.size, call.out.integers.write()); }
void is_null(Call& call) { invert(mask_or_all(validity(call[0])), call.size, call.out.integers.write()); }

template <class T>
GRIDFOLD_KERNEL void blend(const Vector& condition, const T* a, const T* b, std::uint32_t size, T* out) {
  const std::int64_t* chosen = condition.integers.read();
  const Mask known = mask_or_all(validity(condition));
  for (std::size_t i = 0; i < size; ++i) {
    if constexpr (std::is_arithmetic_v<T>) {
      const T if_true = a[i];
      const T if_false = b[i];
      out[i] = (chosen[i] & known[i]) != 0 ? if_true : if_false;
    } else {
      out[i] = std::array{b, a}[(chosen[i] & known[i]) != 0 ? 1 : 0][i];  // Choosing an address takes no branch.
    }
  }
}

void choose(Call& call) {
  const Vector& condition = call[0];
  const auto [a, b] = call.alike(1, 2);
  Vector& out = call.out;
  out.floating = a.floating;
  out.scale = a.scale;
  out.bounds = {std::min(a.bounds.low, b.bounds.low), std::max(a.bounds.high, b.bounds.high)};
  out.nullable = a.nullable || b.nullable;
  if (out.nullable) blend(condition, mask_or_all(validity(a)), mask_or_all(validity(b)), call.size, out.valid.write());
  if (a.type == Type::text) return blend(condition, a.texts.read(), b.texts.read(), call.size, out.texts.write());
  if (a.floating) return blend(condition, a.reals.read(), b.reals.read(), call.size, out.reals.write());
  blend(condition, a.integers.read(), b.integers.read(), call.size, out.integers.write());
}

bool is_chosen(std::size_t index, std::span<const Vector* const> arguments, std::uint32_t row) {
  return index == 0 || has_value(*arguments[0], row, 1) == (index == 1);
}

}  // namespace

std::vector<Function> logic_functions() {
  using enum ValueType;
  return {
      {{"=", {any, any}, boolean}, compare<std::equal_to<>, 0, false>},
      {{"<>", {any, any}, boolean}, compare<std::equal_to<>, 0, true>},
      {{"<", {any, any}, boolean}, compare<std::less<>, 0, false>},
      {{">=", {any, any}, boolean}, compare<std::less<>, 0, true>},
      {{">", {any, any}, boolean}, compare<std::less<>, 1, false>},
      {{"<=", {any, any}, boolean}, compare<std::less<>, 1, true>},
      {{.name = "IN", .parameters = {any, any}, .result = boolean, .variadic = true}, in_list, true},
      {{"AND", {boolean, boolean}, boolean}, connect<0>, true, other_is_undecided<0>},
      {{"OR", {boolean, boolean}, boolean}, connect<1>, true, other_is_undecided<1>},
      {{"NOT", {boolean}, boolean}, negate},
      {{"IS NULL", {any}, boolean}, is_null, true},
      {{"if", {boolean, any, any}, any}, choose, true, is_chosen},
  };
}

}  // namespace gridfold::engine
