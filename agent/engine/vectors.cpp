#include "agent/engine/vectors.hpp"

#include <algorithm>

#include "agent/columns/decimal.hpp"
#include "agent/columns/packing.hpp"
#include "agent/columns/simd.hpp"

namespace gridfold::engine {
namespace {

template <class T>
GRIDFOLD_KERNEL void spread_runs(const T* values, const Vector& runs, std::uint32_t size, T* out) {
  for (std::size_t run = 0, row = 0; run < runs.size; ++run) {
    const T value = values[run];
    for (const std::size_t end = run + 1 == runs.size ? size : runs.ends[run]; row < end; ++row) out[row] = value;
  }
}

GRIDFOLD_KERNEL void intersect(Mask a, Mask b, std::uint32_t rows, std::int64_t* out) {
  for (std::size_t i = 0; i < rows; ++i) out[i] = a[i] & b[i];
}

GRIDFOLD_KERNEL std::int64_t sum(const std::int64_t* values, std::uint32_t count) {
  std::int64_t total = 0;
  for (std::size_t i = 0; i < count; ++i) total += values[i];
  return total;
}

GRIDFOLD_KERNEL void to_words(const double* values, std::uint32_t count, std::int64_t* out) {
  for (std::size_t i = 0; i < count; ++i) out[i] = word_of(values[i]);
}

// With `flip` all ones it finds the greatest instead. One loop for both would not vectorise.
GRIDFOLD_KERNEL std::int64_t find_least(const std::int64_t* values, std::uint32_t count, std::int64_t flip) {
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  for (std::size_t i = 0; i < count; ++i) least = std::min(least, values[i] ^ flip);
  return least ^ flip;
}

// The first trial of longest_decimal. Values too large for it count as possible.
GRIDFOLD_KERNEL bool any_possible_decimal(const double* values, std::uint32_t count) {
  constexpr auto kPower = static_cast<double>(power_of_ten(kMaxScale));
  std::int64_t found = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const double digits = (values[i] * kPower + kRoundingShift) - kRoundingShift;
    found |= (digits / kPower == values[i] ? 1 : 0) | (std::abs(digits) >= static_cast<double>(kMaxDigits) ? 1 : 0);
  }
  return found != 0;
}

// All but the values.
void copy_layout(const Vector& in, Vector& out) {
  out.reset(in);
  if (in.nullable) std::copy_n(in.valid.read(), in.size, out.valid.write());
  if (in.in_runs) std::copy_n(in.ends.read(), in.size, out.ends.write());
}

}  // namespace

Mask all_rows() {
  alignas(64) static constexpr auto kOnes = [] {
    std::array<std::int64_t, kBlockRows> ones{};
    ones.fill(1);
    return ones;
  }();
  return kOnes.data();
}

Mask both(Mask a, Mask b, std::uint32_t rows, Lanes<std::int64_t>& scratch) {
  if (a == nullptr || b == nullptr) return a == nullptr ? b : a;
  intersect(a, b, rows, scratch.write());
  return scratch.read();
}

std::uint32_t count_rows(Mask mask, std::uint32_t rows) {
  return mask == nullptr ? rows : static_cast<std::uint32_t>(sum(mask, rows));
}

std::span<std::uint32_t> rows_of(Mask mask, std::uint32_t rows, std::span<std::uint32_t, kBlockRows> room) {
  std::size_t count = 0;
  for (std::uint32_t row = 0; row < rows; ++row) {
    room[count] = row;
    count += mask == nullptr || mask[row] != 0 ? 1 : 0;
  }
  return room.first(count);
}

std::uint32_t index_of_row(const Vector& vector, std::uint32_t row) {
  if (!vector.in_runs) return row;
  const std::uint32_t* ends = vector.ends.read();
  return static_cast<std::uint32_t>(std::upper_bound(ends, ends + vector.size - 1, row) - ends);
}

const Vector& spread(const Vector& in, std::uint32_t size, Vector& scratch) {
  if (in.size == size) return in;
  scratch.reset(in);
  scratch.size = size;
  scratch.in_runs = false;
  if (in.nullable) spread_runs(in.valid.read(), in, size, scratch.valid.write());
  if (in.type == Type::text) {
    spread_runs(in.texts.read(), in, size, scratch.texts.write());
  } else if (in.floating) {
    spread_runs(in.reals.read(), in, size, scratch.reals.write());
  } else {
    spread_runs(in.integers.read(), in, size, scratch.integers.write());
  }
  return scratch;
}

const Vector& as_floating(const Vector& in, Vector& scratch) {
  if (in.floating) return in;
  copy_layout(in, scratch);
  unscale(in.integers.read(), in.size, in.scale, scratch.reals.write());
  scratch.floating = true;
  return scratch;
}

void restore_digits(Vector& decimals) {
  if (!decimals.floating) return;
  const std::optional<int> scale = all_digits({decimals.reals.read(), decimals.size}, decimals.integers.write());
  if (!scale) return;
  decimals.floating = false;
  decimals.scale = *scale;
  decimals.bounds = measure(decimals.integers.read(), decimals.size);
}

const Vector* as_scale(const Vector& in, int scale, Vector& scratch) {
  if (in.scale == scale) return &in;
  copy_layout(in, scratch);
  std::copy_n(in.integers.read(), in.size, scratch.integers.write());
  return rescale(scratch, scale) ? &scratch : nullptr;
}

const Vector& as_words(const Vector& in, Vector& scratch) {
  if (in.type != Type::real) return in;
  if (in.floating) copy_layout(in, scratch);
  to_words(as_floating(in, scratch).reals.read(), in.size, scratch.integers.write());
  scratch.type = Type::integer;
  scratch.floating = false;
  scratch.bounds = {};
  return scratch;
}

Bounds measure(const std::int64_t* values, std::uint32_t count) {
  return {find_least(values, count, 0), find_least(values, count, -1)};
}

bool may_hold_decimals(const Vector& floating) { return any_possible_decimal(floating.reals.read(), floating.size); }

}  // namespace gridfold::engine
