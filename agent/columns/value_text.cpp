#include "agent/columns/value_text.hpp"

#include <fmt/compile.h>

#include <array>
#include <cmath>

namespace gridfold {
namespace {

template <class Number>
void append_shortest(std::string& out, Number number) {
  std::array<char, 32> digits;
  const char* end = fmt::format_to(digits.data(), FMT_COMPILE("{}"), number);
  out.append(digits.data(), static_cast<std::size_t>(end - digits.data()));
}

// Readings are short decimals. One of up to 15 digits is the shortest text of its double, and far quicker to find.
void append_real(std::string& out, double value) {
  constexpr std::uint32_t kMillion = 1'000'000;
  const double size = std::fabs(value);
  const bool is_plain = size >= 1e-4 && size < 1e9;
  const std::int64_t millionths = is_plain ? static_cast<std::int64_t>(size * kMillion + 0.25) : 0;
  if (!is_plain || static_cast<double>(millionths) / kMillion != size) {
    return append_shortest(out, std::isnan(value) ? size : value);  // A NaN's sign differs between processors.
  }
  std::array<char, 32> digits{'-'};
  char* const point = fmt::format_to(digits.data() + (value < 0 ? 1 : 0), FMT_COMPILE("{}"), millionths / kMillion);
  const char* end =
      fmt::format_to(point, FMT_COMPILE("{}"), kMillion + static_cast<std::uint32_t>(millionths % kMillion));
  *point = '.';  // In place of the 1 that kept the fraction's leading zeros.
  while (end[-1] == '0') --end;
  out.append(digits.data(), static_cast<std::size_t>((end[-1] == '.' ? point : end) - digits.data()));
}

}  // namespace

void append_value_text(std::string& out, const Column& column, std::size_t row, const Zone& zone) {
  if (column.type == Type::real) {
    append_real(out, column.reals[row]);
  } else if (column.type == Type::timestamp) {
    append_timestamp(out, column.integers[row], zone);
  } else if (column.type == Type::boolean) {
    out += column.integers[row] != 0 ? "true" : "false";
  } else {
    append_shortest(out, column.integers[row]);
  }
}

}  // namespace gridfold
