// Reads packed blocks, eight rows at a time. All arithmetic wraps, so any bytes give some values or a refusal.
#include <algorithm>
#include <cstring>

#include "agent/columns/packing.hpp"
#include "agent/columns/simd.hpp"

namespace gridfold {
namespace {

using Words = std::uint32_t __attribute__((vector_size(kPlaneLanes * sizeof(std::uint32_t))));

// Writes whole groups of eight, so up to seven values past `rows`.
GRIDFOLD_KERNEL void unpack_plane(ByteView plane, std::uint32_t rows, std::uint32_t width, std::uint32_t* out) {
  const std::uint32_t mask = ~0U >> (kPlaneBits - width);
  const std::uint8_t* next = plane.data();
  Words word{};  // The bits not yet taken, at the bottom.
  std::uint32_t left = 0;
  for (std::size_t row = 0; row < rows; row += kPlaneLanes) {
    Words values = word;
    if (left >= width) {
      word >>= width;
      left -= width;
    } else {
      std::memcpy(&word, next, sizeof word);
      next += sizeof word;
      values |= word << left;
      word = (word >> 1) >> (width - left - 1);
      left += kPlaneBits - width;
    }
    values &= mask;
    std::memcpy(out + row, &values, sizeof values);
  }
}

GRIDFOLD_KERNEL void widen(const std::uint32_t* bits, std::uint32_t rows, std::uint64_t base, std::uint64_t step,
                           std::uint64_t* out) {
  if (step == 1) {
    for (std::size_t i = 0; i < rows; ++i) out[i] = base + bits[i];
  } else {
    for (std::size_t i = 0; i < rows; ++i) out[i] = base + bits[i] * step;
  }
}

GRIDFOLD_KERNEL void add_high_plane(const std::uint32_t* bits, std::uint32_t rows, std::uint64_t step,
                                    std::uint64_t* out) {
  for (std::size_t i = 0; i < rows; ++i) out[i] += (bits[i] * step) << kPlaneBits;
}

GRIDFOLD_KERNEL void fill_progression(std::uint64_t* out, std::uint32_t rows, std::uint64_t first, std::uint64_t step) {
  for (std::size_t i = 0; i < rows; ++i, first += step) out[i] = first;
}

GRIDFOLD_KERNEL void add_to_all(std::uint64_t* out, std::uint32_t rows, std::uint64_t extra) {
  for (std::size_t i = 0; i < rows; ++i) out[i] += extra;
}

// Sets each of `out` to base + step * its packed bits.
bool unpack_planes(ByteReader& in, std::uint32_t rows, std::uint32_t width, std::uint64_t base, std::uint64_t step,
                   std::uint64_t* out) {
  if (width == 0) fill_progression(out, rows, base, 0);
  alignas(64) std::array<std::uint32_t, kFrameRows> bits;
  for (std::uint32_t bit = 0; bit < width; bit += kPlaneBits) {
    const std::uint32_t plane_width = std::min(width - bit, kPlaneBits);
    const ByteView plane = in.take(sizeof(std::uint32_t) * plane_words(rows, plane_width));
    if (in.failed()) return false;
    unpack_plane(plane, rows, plane_width, bits.data());
    bit == 0 ? widen(bits.data(), rows, base, step, out) : add_high_plane(bits.data(), rows, step, out);
  }
  return true;
}

bool unpack_frame(ByteReader& in, std::uint32_t rows, std::uint64_t low, std::uint64_t step, std::uint64_t* out) {
  constexpr std::uint64_t kFewGaps = 8;  // Beyond it, one running sum is quicker than moving the rest at each gap.
  const std::uint8_t form = in.byte();
  const bool delta = (form & kDeltaFlag) != 0;
  const std::uint32_t width = form & (kDeltaFlag - 1U);
  std::uint64_t running = delta ? low + step * in.varint() : 0;
  const std::uint64_t base = step * unzigzag(in.varint());
  const std::uint64_t exceptions = in.varint();
  if (width > 64 || exceptions > rows) return false;

  const bool regular = delta && width == 0 && exceptions <= kFewGaps;
  if (regular) {
    fill_progression(out, rows, running + base, base);
  } else if (!unpack_planes(in, rows, width, delta ? base : low + base, step, out)) {
    return false;
  }
  for (std::uint64_t i = 0; i < exceptions; ++i) {
    const std::uint32_t row = in.byte();
    if (row >= rows) return false;
    add_to_all(out + row, regular ? rows - row : 1, step * unzigzag(in.varint()));
  }
  if (delta && !regular) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < rows; ++i) out[i] = running += out[i];
  }
  return true;
}

}  // namespace

std::optional<Bounds> unpack_block(ByteReader& in, std::uint32_t rows, std::int64_t* out) {
  auto* values = reinterpret_cast<std::uint64_t*>(out);
  const std::uint64_t low = unzigzag(in.varint());
  const std::uint64_t span = in.varint();
  const std::uint64_t step = span == 0 ? 0 : in.varint();
  if (span == 0) fill_progression(values, rows, low, 0);
  for (std::uint32_t begin = 0; span != 0 && begin < rows; begin += kFrameRows) {
    if (!unpack_frame(in, std::min(kFrameRows, rows - begin), low, step, values + begin)) return std::nullopt;
  }
  if (in.failed()) return std::nullopt;
  return Bounds{static_cast<std::int64_t>(low), static_cast<std::int64_t>(low + span * step)};
}

}  // namespace gridfold
