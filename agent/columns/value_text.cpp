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

}  // namespace

void append_value_text(std::string& out, const Column& column, std::size_t row, const Zone& zone) {
  if (column.type == Type::real) {
    const double value = column.reals[row];
    append_shortest(out, std::isnan(value) ? std::fabs(value) : value);  // A NaN's sign differs between processors.
  } else if (column.type == Type::timestamp) {
    append_timestamp(out, column.integers[row], zone);
  } else if (column.type == Type::boolean) {
    out += column.integers[row] != 0 ? "true" : "false";
  } else {
    append_shortest(out, column.integers[row]);
  }
}

}  // namespace gridfold
