// Bit-packs one block of integers. Every stored number passes through here.
//
//   block = low:signed span:varint [step:varint frame...]      value = low + step * offset; no more if span is 0
//   frame = width|0x80 if delta:byte [first:varint if delta] base:signed exceptions:varint plane... exception...
//   exception = row:byte extra:signed
//
// A frame covers kFrameRows offsets. Its terms are base + packed bits + extra, modulo 2^64; they are the offsets, or
// with delta their differences, starting from `first`. A plane holds 32 bits of the width, the low ones first, in
// eight interleaved lanes of 32-bit words: row r is in lane r % 8, so that one shift unpacks eight rows.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "agent/columns/byte_stream.hpp"
#include "agent/columns/vector.hpp"

namespace gridfold {

inline constexpr std::uint32_t kFrameRows = 256;  // Short enough to follow a day's curve; a row number is one byte.
inline constexpr std::uint32_t kPlaneLanes = 8;
inline constexpr std::uint32_t kPlaneBits = 32;
inline constexpr std::uint8_t kDeltaFlag = 0x80;
static_assert(kBlockRows % kFrameRows == 0 && kFrameRows % kPlaneLanes == 0);

[[nodiscard]] constexpr std::uint32_t plane_words(std::uint32_t rows, std::uint32_t width) {
  const std::uint32_t bits_in_lane = (rows + kPlaneLanes - 1) / kPlaneLanes * width;
  return (bits_in_lane + kPlaneBits - 1) / kPlaneBits * kPlaneLanes;
}

[[nodiscard]] Bounds extremes_of(std::span<const std::int64_t> values);  // There is at least one.

// `digits_at` for many values at once. False, with `digits` of no use, unless all have them.
[[nodiscard]] bool all_digits_at(std::span<const double> values, int scale, std::int64_t* digits);

// The same at the scale that a sample of `values` needs, which it gives.
[[nodiscard]] std::optional<int> all_digits(std::span<const double> values, std::int64_t* digits);

// Appends from 1 to kBlockRows values.
void pack_block(std::span<const std::int64_t> values, Bytes& out);

// Fills `rows` values of `out`, which has room for kBlockRows. nullopt where the bytes are no block.
[[nodiscard]] std::optional<Bounds> unpack_block(ByteReader& in, std::uint32_t rows, std::int64_t* out);

}  // namespace gridfold
