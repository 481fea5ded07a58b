// Numbers as text, against the standard library's shortest form.
#include "agent/columns/value_text.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <random>

#include "tests/support/support.hpp"

namespace gridfold::test {

TEST_CASE("a double is written in the fewest digits that give it back") {
  std::mt19937_64 random(1);
  Column column{.type = Type::real};
  column.reals = {0.0001, 0.5, -10, 100, 999999999.999999, 1e9, 0.1 + 0.2, 0, -0.0};
  for (int i = 0; i < 20'000; ++i) {
    const auto digits = static_cast<double>(static_cast<std::int64_t>(random()) >> (14 + random() % 50));
    const double decimal = digits / std::pow(10.0, static_cast<double>(random() % 9));
    if (std::fabs(decimal) > 1e-4) column.reals.push_back(i % 8 == 0 ? std::nextafter(decimal, 1e300) : decimal);
  }
  for (std::size_t row = 0; row < column.reals.size(); ++row) {
    std::array<char, 64> shortest{};
    std::to_chars(shortest.data(), &shortest.back(), column.reals[row], std::chars_format::fixed);
    std::string text;
    append_value_text(text, column, row, Zone());
    REQUIRE(text == shortest.data());
  }
}

}  // namespace gridfold::test
