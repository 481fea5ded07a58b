// Chooses each frame's cheapest form, and writes it.
#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "agent/columns/decimal.hpp"
#include "agent/columns/packing.hpp"
#include "agent/columns/simd.hpp"

namespace gridfold {
namespace {

using Terms = std::span<const std::uint64_t>;

std::uint32_t bits_of(std::uint64_t value) { return 64U - static_cast<std::uint32_t>(std::countl_zero(value)); }

std::uint64_t largest_of(std::uint32_t bits) { return bits == 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << bits) - 1; }

// The terms from `base` up that fit `width` bits are packed, and the others are exceptions.
struct Window {
  std::uint64_t base = 0;
  std::uint32_t width = 0;
  std::uint32_t cost = 0;  // In bits.

  [[nodiscard]] bool holds(std::uint64_t term) const { return term - base <= largest_of(width); }
};

// The narrowest window round the terms that lie within `reach` bits of `centre`, which is one of them.
GRIDFOLD_KERNEL Window window_round(Terms terms, std::uint64_t centre, std::uint32_t reach) {
  std::int64_t low = 0;
  std::int64_t high = 0;
  const std::uint64_t farthest = largest_of(reach);
  for (const std::uint64_t term : terms) {
    const auto distance = static_cast<std::int64_t>(zigzag(term - centre) <= farthest ? term - centre : 0);
    low = std::min(low, distance);
    high = std::max(high, distance);
  }
  const std::uint32_t width = bits_of(static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low));
  return {centre + static_cast<std::uint64_t>(low), width, width * static_cast<std::uint32_t>(terms.size())};
}

GRIDFOLD_KERNEL std::uint32_t count_beyond(Terms terms, std::uint64_t centre, std::uint32_t reach) {
  const std::uint64_t farthest = largest_of(reach);
  std::uint64_t count = 0;
  for (const std::uint64_t term : terms) count += zigzag(term - centre) > farthest ? 1 : 0;
  return static_cast<std::uint32_t>(count);
}

Window cheapest_window(Terms terms) {
  const std::size_t count = terms.size();
  std::array sample{terms[count / 4], terms[count / 2], terms[count * 3 / 4]};
  std::ranges::sort(sample, {}, [](std::uint64_t term) { return static_cast<std::int64_t>(term); });
  const std::uint64_t centre = sample[1];

  const Window whole = window_round(terms, centre, 64);
  std::uint32_t best_reach = 64;
  std::uint32_t best_cost = whole.cost;
  std::uint32_t exception_bits = 0;
  std::uint32_t exceptions = 0;
  // Exceptions only grow as the reach shrinks, so a few steps mostly settle it.
  for (std::uint32_t reach = std::min(whole.width + 1, 64U); reach-- > 0 && exception_bits < best_cost;) {
    const std::uint32_t before = std::exchange(exceptions, count_beyond(terms, centre, reach));
    exception_bits += (exceptions - before) * 8 * (2 + reach / 7);
    const std::uint32_t cost = exception_bits + reach * static_cast<std::uint32_t>(count);
    if (cost < best_cost) {
      best_cost = cost;
      best_reach = reach;
    }
  }
  if (best_reach == 64) return whole;
  Window trimmed = window_round(terms, centre, best_reach);
  trimmed.cost = best_cost - (best_reach - trimmed.width) * static_cast<std::uint32_t>(count);
  return trimmed;
}

GRIDFOLD_KERNEL void put_plane(Terms terms, const Window window, std::uint32_t lowest_bit, Bytes& out) {
  const std::uint32_t width = std::min(window.width - lowest_bit, kPlaneBits);
  const auto rows = static_cast<std::uint32_t>(terms.size());
  std::array<std::uint32_t, kFrameRows> packed{};
  for (std::size_t row = 0; row < terms.size(); ++row)
    packed[row] = static_cast<std::uint32_t>((window.holds(terms[row]) ? terms[row] - window.base : 0) >> lowest_bit);
  std::array<std::uint32_t, kFrameRows + kPlaneLanes> words{};
  for (std::size_t first = 0, bit = 0; first < rows; first += kPlaneLanes, bit += width) {
    const std::size_t word = bit / kPlaneBits * kPlaneLanes;
    const auto shift = static_cast<std::uint32_t>(bit % kPlaneBits);
    for (std::size_t lane = 0; lane < kPlaneLanes; ++lane) {
      words[word + lane] |= packed[first + lane] << shift;
      words[word + kPlaneLanes + lane] = packed[first + lane] >> 1 >> (kPlaneBits - 1 - shift);
    }
  }
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(words.data());
  out.insert(out.end(), bytes, bytes + sizeof(std::uint32_t) * plane_words(rows, width));
}

GRIDFOLD_KERNEL void put_terms(Terms terms, const Window window, Bytes& out) {
  std::uint64_t exceptions = 0;
  for (const std::uint64_t term : terms) exceptions += window.holds(term) ? 0 : 1;
  put_varint(out, zigzag(window.base));
  put_varint(out, exceptions);
  for (std::uint32_t bit = 0; bit < window.width; bit += kPlaneBits) put_plane(terms, window, bit, out);
  for (std::size_t row = 0; exceptions > 0 && row < terms.size(); ++row) {
    if (window.holds(terms[row])) continue;
    out.push_back(static_cast<std::uint8_t>(row));
    put_varint(out, zigzag(terms[row] - window.base));
  }
}

void put_frame(Terms offsets, Bytes& out) {
  std::array<std::uint64_t, kFrameRows> buffer{};
  std::adjacent_difference(offsets.begin(), offsets.end(), buffer.begin());
  buffer[0] = buffer[1];  // The first row has no difference of its own, so it takes one that costs nothing.
  const Terms deltas(buffer.data(), offsets.size());

  const Window plain = cheapest_window(offsets);
  const Window delta = cheapest_window(deltas);
  const std::uint32_t first_bits = 8 + bits_of(offsets[0]);
  if (delta.cost + first_bits + plain.cost / 16 < plain.cost) {  // Deltas decode more slowly, so they must earn it.
    out.push_back(static_cast<std::uint8_t>(delta.width | kDeltaFlag));
    put_varint(out, offsets[0] - deltas[0]);
    put_terms(deltas, delta, out);
  } else {
    out.push_back(static_cast<std::uint8_t>(plain.width));
    put_terms(offsets, plain, out);
  }
}

// The greatest common divisor, from neighbours' distances: in a regular series they repeat and need no division.
std::uint64_t common_step(Terms offsets) {
  std::uint64_t step = 0;
  for (std::size_t i = 1; i < offsets.size() && step != 1; ++i) {
    const std::uint64_t distance = std::max(offsets[i], offsets[i - 1]) - std::min(offsets[i], offsets[i - 1]);
    if (distance != step) step = std::gcd(step, step == 0 ? distance : distance % step);
  }
  return step;
}

// Each is a multiple of `step`, so a product with its inverse modulo 2^64 stands for the division.
void divide_exactly(std::span<std::uint64_t> multiples, std::uint64_t step) {
  const int twos = std::countr_zero(step);
  const std::uint64_t odd = step >> twos;
  std::uint64_t inverse = odd;
  while (odd * inverse != 1) inverse *= 2 - odd * inverse;  // Newton's method.
  for (std::uint64_t& multiple : multiples) multiple = (multiple >> twos) * inverse;
}

}  // namespace

GRIDFOLD_KERNEL Bounds extremes_of(std::span<const std::int64_t> values) {
  std::int64_t least = values[0];
  std::int64_t greatest = least;
  for (const std::int64_t value : values) {
    least = std::min(least, value);
    greatest = std::max(greatest, value);
  }
  return {least, greatest};
}

GRIDFOLD_KERNEL bool all_digits_at(std::span<const double> values, int scale, std::int64_t* digits) {
  const auto power = static_cast<double>(power_of_ten(scale));
  std::uint64_t misfits = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double rounded = (values[i] * power + kRoundingShift) - kRoundingShift;
    misfits |= std::bit_cast<std::uint64_t>(rounded / power) ^ std::bit_cast<std::uint64_t>(values[i]);
    misfits |= (std::bit_cast<std::uint64_t>(static_cast<double>(kMaxDigits)) -
                std::bit_cast<std::uint64_t>(std::abs(rounded))) >>
               63;
    digits[i] = small_to_integer(rounded);
  }
  return misfits == 0;
}

std::optional<int> all_digits(std::span<const double> values, std::int64_t* digits) {
  constexpr std::size_t kSamples = 16;
  int scale = 0;
  for (std::size_t row = 0; row < values.size(); row += (values.size() / kSamples) | 1U) {
    const auto decimal = shortest_decimal(values[row]);
    if (!decimal) return std::nullopt;
    scale = std::max(scale, decimal->scale);
  }
  return all_digits_at(values, scale, digits) ? std::optional(scale) : std::nullopt;
}

void pack_block(std::span<const std::int64_t> values, Bytes& out) {
  const auto [least, greatest] = extremes_of(values);
  const auto low = static_cast<std::uint64_t>(least);
  put_varint(out, zigzag(low));
  if (least == greatest) return put_varint(out, 0);

  std::array<std::uint64_t, kBlockRows> buffer;
  const std::span offsets(buffer.data(), values.size());
  std::ranges::transform(values, offsets.begin(), [&](auto value) { return static_cast<std::uint64_t>(value) - low; });
  const std::uint64_t step = common_step(offsets);
  if (step > 1) divide_exactly(offsets, step);
  put_varint(out, (static_cast<std::uint64_t>(greatest) - low) / step);
  put_varint(out, step);
  for (std::size_t begin = 0; begin < offsets.size(); begin += kFrameRows) {
    put_frame(offsets.subspan(begin, std::min<std::size_t>(kFrameRows, offsets.size() - begin)), out);
  }
}

}  // namespace gridfold
