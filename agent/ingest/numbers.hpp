// Numbers, truth values and missing-value marks, as people write them in cells.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

namespace gridfold {

enum class DecimalMark : char { point = '.', comma = ',' };

// Any spelling: a sign, thousands marks, an exponent. nullopt also for a whole number that a double would round.
[[nodiscard]] std::optional<double> parse_number(std::string_view text, DecimalMark mark);

// As programs write it: with a decimal point, and no thousands marks.
[[nodiscard]] std::optional<double> parse_machine_number(std::string_view text);

struct DigitWord {
  std::int64_t digits = -1;   // Negative where the bytes are something else.
  std::size_t from_mark = 0;  // The bytes from the mark to the end; 0 with no mark.
};

// 1 to 8 bytes of digits with perhaps one mark, all at once.
[[nodiscard, gnu::always_inline]] inline DigitWord read_digit_word(const char* text, std::size_t size,
                                                                   DecimalMark mark) {
  static_assert(std::endian::native == std::endian::little, "the first byte is taken for the lowest");
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  const auto placed = [text](std::size_t at, auto bytes) {
    std::memcpy(&bytes, text + at, sizeof bytes);
    return std::uint64_t{bytes} << 8 * at;
  };
  std::uint64_t word =
      size >= 4 ? placed(0, std::uint32_t{}) | placed(size - 4, std::uint32_t{})
                : placed(0, std::uint8_t{}) | placed(size / 2, std::uint8_t{}) | placed(size - 1, std::uint8_t{});
  word = (word ^ kOnes * '0') << 8 * (8 - size);  // Eight digits, with leading zeros.

  std::size_t from_mark = 0;
  if (const std::uint64_t others = (word | (word + kOnes * (0x7F - 9))) & kOnes << 7; others != 0) {
    const int shift = std::countr_zero(others) - 7;
    from_mark = static_cast<std::size_t>(8 - shift / 8);
    if ((others & (others - 1)) != 0 || text[size - from_mark] != static_cast<char>(mark)) return {};
    word = (word & ((others >> 7) - 1)) << 8 | (word & ~((others << 1) - 1));
  }
  word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
  word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
  return {static_cast<std::int64_t>((word * 10'000 + (word >> 32)) & 0xFFFF'FFFF), from_mark};
}

// The commonest case, quickly: a sign and up to 15 bytes, so that one exact division gives the nearest double.
[[nodiscard, gnu::always_inline]] inline bool parse_plain_number(std::string_view text, DecimalMark mark,
                                                                 double& value) {
  static constexpr std::array kDivisors{1e0, 1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,
                                        1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  if (text.empty() || text.size() >= kDivisors.size()) return false;
  const std::size_t head_size = text.size() > 8 ? text.size() - 8 : 0;
  DigitWord all = read_digit_word(text.data() + head_size, text.size() - head_size, mark);
  if (all.digits < 0 || (text.size() == 1 && all.from_mark > 0)) return false;
  if (head_size > 0) {
    const DigitWord head = read_digit_word(text.data(), head_size, mark);
    if (head.digits < 0 || (head.from_mark > 0 && all.from_mark > 0)) return false;
    all.digits += head.digits * (all.from_mark > 0 ? 10'000'000 : 100'000'000);
    if (head.from_mark > 0) all.from_mark = head.from_mark + 8;
  }
  value = static_cast<double>(negative ? -all.digits : all.digits) / kDivisors[all.from_mark];
  return true;
}

// The shortest decimal that is the same float: 230.1 and not 230.10000610351562, which also takes more room.
[[nodiscard]] double as_decimal(float number);

[[nodiscard]] bool is_all_digits(std::string_view text);
[[nodiscard]] bool is_missing_mark(std::string_view text);  // Empty, or such as `?`, `-`, `n/a` or `Null`.
[[nodiscard]] std::optional<bool> parse_boolean(std::string_view text);

// An id of 17 that passed through a column of floats comes out as 17.0, and is still the same device.
[[nodiscard]] inline std::string_view without_zero_fraction(std::string_view id) {
  return id.ends_with(".0") && is_all_digits(id.substr(0, id.size() - 2)) ? id.substr(0, id.size() - 2) : id;
}

// "$0.25", "12 %" or "3.5 kWh" taken apart. `unit` is empty for a cell of another shape.
struct Quantity {
  std::string number;
  std::string_view unit;
};
[[nodiscard]] Quantity split_unit(std::string_view text);

}  // namespace gridfold
