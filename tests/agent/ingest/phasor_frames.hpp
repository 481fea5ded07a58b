// Writes IEEE C37.118 frames of one PMU, with id 7 and one channel of each kind.
#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>
#include <string>

namespace gridfold::test {

inline std::string words(std::initializer_list<std::int64_t> values) {
  std::string bytes;
  for (const std::int64_t value : values) bytes += {static_cast<char>(value >> 8), static_cast<char>(value)};
  return bytes;
}

inline std::string floats(float first, float second) {
  const auto a = std::bit_cast<std::uint32_t>(first);
  const auto b = std::bit_cast<std::uint32_t>(second);
  return words({a >> 16, a, b >> 16, b});
}

// A quarter of a second after `second`. The checksum is computed bit by bit, as the standard describes it.
inline std::string phasor_frame(int type, int second, const std::string& body) {
  const std::string frame = words({0xAA02 | type << 4, std::ssize(body) + 16, 7, 0, second, 0, 250}) + body;
  std::uint32_t crc = 0xFFFF;
  for (const char byte : frame) {
    crc ^= static_cast<std::uint32_t>(static_cast<unsigned char>(byte)) << 8;
    for (int bit = 0; bit < 8; ++bit) crc = (crc & 0x8000) != 0 ? crc << 1 ^ 0x1021 : crc << 1;
  }
  return frame + words({crc});
}

// An integer phasor counts half volts.
inline std::string config_frame(int format) {
  const auto name = [](std::string text) { return text.append(16 - text.size(), ' '); };
  return phasor_frame(3, 0,
                      words({0, 1000, 1}) + name("Bus 1") + words({9, format, 1, 1, 1}) + name("VA") + name("") +
                          std::string(256, ' ') + words({0, 50'000, 0, 1, 0, 0, 1, 0, 50}));
}

}  // namespace gridfold::test
