// Bytes and variable-length integers, appended to a buffer and taken from one.
#pragma once

#include <bit>
#include <cstdint>

#include "schema/units.hpp"

namespace gridfold {

static_assert(std::endian::native == std::endian::little, "encoded words are copied as they lie in memory");

// Small magnitudes of either sign become small numbers. Both work modulo 2^64.
[[nodiscard]] constexpr std::uint64_t zigzag(std::uint64_t value) { return (value << 1) ^ (0 - (value >> 63)); }
[[nodiscard]] constexpr std::uint64_t unzigzag(std::uint64_t code) { return (code >> 1) ^ (0 - (code & 1)); }

// LEB128: seven bits a byte, lowest first.
inline void put_varint(Bytes& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<std::uint8_t>(value | 0x80));
  out.push_back(static_cast<std::uint8_t>(value));
}

// Past the end it gives zeros and empty views, and remembers, so that a caller checks once.
class ByteReader {
 public:
  explicit ByteReader(ByteView bytes) : rest_(bytes) {}

  [[nodiscard]] ByteView take(std::uint64_t count) {
    if (count > rest_.size()) {
      failed_ = true;
      return {};
    }
    const ByteView taken = rest_.first(static_cast<std::size_t>(count));
    rest_ = rest_.subspan(taken.size());
    return taken;
  }

  [[nodiscard]] std::uint8_t byte() {
    const ByteView taken = take(1);
    return taken.empty() ? 0 : taken[0];
  }

  [[nodiscard]] std::uint64_t varint() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const std::uint8_t next = byte();
      value |= std::uint64_t{next & 0x7FU} << shift;
      if (next < 0x80) return value;
    }
    failed_ = true;
    return 0;
  }

  [[nodiscard]] bool failed() const { return failed_; }
  [[nodiscard]] bool finished() const { return !failed_ && rest_.empty(); }

 private:
  ByteView rest_;
  bool failed_ = false;
};

}  // namespace gridfold
