// Chooses each frame's cheapest form, and writes it.
#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "agent/columns/packing.hpp"

namespace gridfold {
namespace {

using Terms = std::span<const std::uint64_t>;

std::uint32_t bits_of(std::uint64_t value) { return 64U - static_cast<std::uint32_t>(std::countl_zero(value)); }

// The terms from `base` up that fit `width` bits are packed, and the others are exceptions.
struct Window {
  std::uint64_t base = 0;
  std::uint32_t width = 0;
  std::uint32_t cost = 0;  // In bits.

  [[nodiscard]] bool holds(std::uint64_t term) const { return bits_of(term - base) <= width; }
};

// The narrowest window round the terms that lie within `reach` bits of `centre`, which is one of them.
Window window_round(Terms terms, std::uint64_t centre, std::uint32_t reach) {
  std::int64_t low = 0;
  std::int64_t high = 0;
  const std::uint64_t farthest = reach == 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << reach) - 1;
  for (const std::uint64_t term : terms) {
    const auto distance = static_cast<std::int64_t>(zigzag(term - centre) <= farthest ? term - centre : 0);
    low = std::min(low, distance);
    high = std::max(high, distance);
  }
  const std::uint32_t width = bits_of(static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low));
  return {centre + static_cast<std::uint64_t>(low), width, width * static_cast<std::uint32_t>(terms.size())};
}

Window cheapest_window(Terms terms) {
  const std::size_t count = terms.size();
  std::array sample{terms[count / 4], terms[count / 2], terms[count * 3 / 4]};
  std::ranges::sort(sample, {}, [](std::uint64_t term) { return static_cast<std::int64_t>(term); });
  const std::uint64_t centre = sample[1];

  std::array<std::uint32_t, 65> at_reach{};
  for (const std::uint64_t term : terms) ++at_reach[bits_of(zigzag(term - centre))];

  const Window whole = window_round(terms, centre, 64);
  std::uint32_t best_reach = 64;
  std::uint32_t best_cost = whole.cost;
  std::uint32_t exception_bits = 0;
  for (std::uint32_t reach = 64; reach-- > 0;) {
    exception_bits += at_reach[reach + 1] * 8 * (2 + reach / 7);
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

void put_plane(Terms terms, const Window& window, std::uint32_t lowest_bit, Bytes& out) {
  const std::uint32_t width = std::min(window.width - lowest_bit, kPlaneBits);
  const auto rows = static_cast<std::uint32_t>(terms.size());
  std::array<std::uint32_t, kFrameRows + kPlaneLanes> words{};
  for (std::uint32_t row = 0; row < rows; ++row) {
    const std::uint64_t packed = window.holds(terms[row]) ? terms[row] - window.base : 0;
    const std::uint32_t bit = row / kPlaneLanes * width;
    const std::uint64_t placed = ((packed >> lowest_bit) & 0xFFFF'FFFF) << (bit % kPlaneBits);
    const std::uint32_t word = bit / kPlaneBits * kPlaneLanes + row % kPlaneLanes;
    words[word] |= static_cast<std::uint32_t>(placed);
    words[word + kPlaneLanes] |= static_cast<std::uint32_t>(placed >> kPlaneBits);
  }
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(words.data());
  out.insert(out.end(), bytes, bytes + sizeof(std::uint32_t) * plane_words(rows, width));
}

void put_terms(Terms terms, const Window& window, Bytes& out) {
  const auto exceptions = std::ranges::count_if(terms, [&](std::uint64_t term) { return !window.holds(term); });
  put_varint(out, zigzag(window.base));
  put_varint(out, static_cast<std::uint64_t>(exceptions));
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

}  // namespace

void pack_block(std::span<const std::int64_t> values, Bytes& out) {
  const auto [least, greatest] = std::ranges::minmax(values);
  const auto low = static_cast<std::uint64_t>(least);
  put_varint(out, zigzag(low));
  if (least == greatest) return put_varint(out, 0);

  std::array<std::uint64_t, kBlockRows> buffer;
  const std::span offsets(buffer.data(), values.size());
  std::ranges::transform(values, offsets.begin(), [&](auto value) { return static_cast<std::uint64_t>(value) - low; });
  const std::uint64_t step = common_step(offsets);
  if (step > 1) {
    for (std::uint64_t& offset : offsets) offset /= step;
  }
  put_varint(out, (static_cast<std::uint64_t>(greatest) - low) / step);
  put_varint(out, step);
  for (std::size_t begin = 0; begin < offsets.size(); begin += kFrameRows) {
    put_frame(offsets.subspan(begin, std::min<std::size_t>(kFrameRows, offsets.size() - begin)), out);
  }
}

}  // namespace gridfold
