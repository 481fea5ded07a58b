#include "agent/columns/codec.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <random>

#include "agent/columns/reader.hpp"
#include "tests/support/support.hpp"

namespace gridfold {
namespace {

using Random = std::mt19937_64;

Column reals(std::size_t rows, const std::function<double(std::size_t)>& value) {
  Column column;
  for (std::size_t row = 0; row < rows; ++row) column.reals.push_back(value(row));
  return column;
}

// Walks or scatters, by steps of any width, with some wild values.
Column random_integers(Random& random, std::size_t rows) {
  Column column{.type = Type::integer};
  const std::uint64_t mask = random() % 8 == 0 ? 0 : ~std::uint64_t{0} >> (random() % 64);
  const std::uint64_t step = random() % 2 == 0 ? 1 : random() % 1000;
  const std::uint64_t wild_one_in = 1 + random() % 300;
  const bool walks = random() % 2 == 0;
  std::uint64_t level = random();
  for (std::size_t row = 0; row < rows; ++row) {
    const std::uint64_t value = random() % wild_one_in == 0 ? random() : level + step * (1 + (random() & mask));
    if (walks) level = value;
    column.integers.push_back(static_cast<std::int64_t>(value));
  }
  return column;
}

Column random_reals(Random& random, std::size_t rows) {
  using Limits = std::numeric_limits<double>;
  const std::array odd{-0.0,  1.9220001, 1e15, -1e300, 999999999999999.0, Limits::quiet_NaN(), Limits::infinity(),
                       5e-324};
  double power = 1;
  for (auto places = random() % 12; places > 0; --places) power *= 10;
  const std::uint64_t range = std::uint64_t{2} << (random() % 52);
  const std::uint64_t odd_one_in = 1 + random() % 600;
  return reals(rows, [&](std::size_t) {
    if (random() % odd_one_in == 0) return odd.at(static_cast<std::size_t>(random() % odd.size()));
    return (static_cast<double>(random() % range) - 100) / power;
  });
}

Column random_text(Random& random, std::size_t rows, std::uint64_t most_entries) {
  Column column{.type = Type::text};
  const std::uint64_t entries = 1 + random() % most_entries;
  for (std::uint64_t i = 0; i < entries; ++i)
    column.dictionary.push_back(std::string(static_cast<std::size_t>(i % 7), static_cast<char>(i)));
  const std::uint64_t run = 1 + random() % 20;
  for (std::size_t row = 0; row < rows; ++row) {
    const bool same = row > 0 && random() % run != 0;
    column.codes.push_back(same ? column.codes.back() : static_cast<std::uint32_t>(random() % entries));
  }
  return column;
}

Column random_column(Random& random, std::uint64_t most_entries) {
  const auto rows = static_cast<std::size_t>(random() % 4 == 0 ? random() % 10 : random() % 2500);
  const std::uint64_t kind = random() % 3;
  Column column = kind == 0   ? random_integers(random, rows)
                  : kind == 1 ? random_reals(random, rows)
                              : random_text(random, rows, most_entries);
  if (random() % 2 == 0) return column;
  const std::uint64_t null_one_in = std::uint64_t{1} << (random() % 11);
  for (std::size_t row = 0; row < rows; ++row) column.valid.push_back(random() % null_one_in != 0);
  return column;
}

bool same_row(const Column& a, const Column& b, std::size_t row) {
  if (a.is_null(row) || b.is_null(row)) return a.is_null(row) == b.is_null(row);
  if (a.type == Type::text) return a.text(row) == b.text(row);
  if (a.type != Type::real) return a.integers[row] == b.integers[row];
  return std::bit_cast<std::uint64_t>(a.reals[row]) == std::bit_cast<std::uint64_t>(b.reals[row]);
}

double bits_a_row(const Column& column) {
  return 8.0 * static_cast<double>(encode_column(column).size()) / static_cast<double>(column.size());
}

}  // namespace

TEST_CASE("any column comes back bit for bit, and encodes to the same bytes again") {
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Column column = random_column(random, 500);
    const Bytes blob = encode_column(column);
    const Column back = test::must(decode_column(blob));
    REQUIRE(back.type == column.type);
    REQUIRE(back.size() == column.size());
    std::size_t wrong = 0;
    for (std::size_t row = 0; row < column.size(); ++row) wrong += !same_row(column, back, row);
    CHECK(wrong == 0);
    CHECK(encode_column(back) == blob);
  }
}

TEST_CASE("the released format does not change, on any architecture") {
  Random random(1);
  std::uint64_t hash = 0;
  for (int i = 0; i < 100; ++i) {
    for (const std::uint8_t byte : encode_column(random_column(random, 40))) hash = hash * 1'000'003 + byte;
  }
  CHECK(hash == 2784491912761828351U);
}

TEST_CASE("readings take few bits") {
  Random random(2);
  constexpr std::size_t kRows = 50'000;
  Column minutes{.type = Type::timestamp};
  for (std::int64_t minute = 28'000'000; minutes.size() < kRows; ++minute) {
    if (random() % 1000 != 0) minutes.integers.push_back(minute * 60'000'000'000);
  }
  CHECK(bits_a_row(minutes) < 0.4);

  const auto load = [&](std::size_t) { return static_cast<double>(random() % 1000) / 1000; };
  CHECK(bits_a_row(reals(kRows, load)) < 10.3);
  const Column noisy = reals(kRows, [&](std::size_t row) { return row % 200 == 7 ? 1.9220001 : load(row); });
  CHECK(bits_a_row(noisy) < 10.8);

  const Bytes blob = encode_column(noisy);
  Vector block;
  test::must(test::must(ColumnReader::open(blob)).read(0, block));
  CHECK(!block.floating);
  CHECK(block.integers[7] == 19'220'001);

  double total = 5e8;
  const auto meter = [&](std::size_t) { return (total += static_cast<double>(random() % 16)) / 1000; };
  CHECK(bits_a_row(reals(kRows, meter)) < 4.4);
}

TEST_CASE("a constant is an ordinary text column") {
  const Column column = test::must(decode_column(encode_constant("n1", 100'000)));
  CHECK(column.size() == 100'000);
  CHECK(column.text(99'999) == "n1");
  CHECK(encode_column(column) == encode_constant("n1", 100'000));
  CHECK(encode_constant("n1", 100'000).size() < 128);
}

TEST_CASE("damaged bytes give a sound column or a refusal") {
  Random random(3);
  int refused = 0;
  for (int i = 0; i < 150; ++i) {
    const Bytes whole = encode_column(random_column(random, 500));
    for (int trial = 0; trial < 40; ++trial) {
      Bytes blob = whole;
      const std::uint64_t reach = trial % 2 == 0 ? blob.size() : std::min<std::size_t>(blob.size(), 96);
      blob[static_cast<std::size_t>(random() % reach)] = static_cast<std::uint8_t>(random());
      const auto column = decode_column(blob);
      refused += !column;
      if (!column) CHECK(column.error().code == Errc::corrupt);
      if (column && !column->codes.empty()) CHECK(std::ranges::max(column->codes) < column->dictionary.size());
    }
  }
  CHECK(refused > 500);
}

}  // namespace gridfold
