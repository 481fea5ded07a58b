// Factoring and conjugate gradients.
#include <cmath>
#include <fstream>
#include <map>
#include <random>

#include "agent/columns/append.hpp"
#include "tests/agent/kinds/paper_fleet.hpp"

namespace gridfold::test {
namespace {

using Matrix = std::map<std::pair<std::int64_t, std::int64_t>, double>;

// Rows of the matrix go round three nodes. b is on the diagonal.
PaperFleet system_of(const Matrix& matrix, const std::vector<double>& b) {
  PaperFleet fleet;
  fleet.table = {.name = "t", .key = {{"i", Type::integer}, {"j", Type::integer}}, .values = {{"a"}, {"b"}}};
  fleet.nodes.assign(3, {});
  std::vector<Batch> parts(3, {{{.type = Type::integer}, {.type = Type::integer}, {}, {}}});
  for (const auto& [place, a] : matrix) {
    const auto i = static_cast<std::size_t>(place.first);
    std::vector<Column>& columns = parts[i % 3].columns;
    append(columns[0], place.first);
    append(columns[1], place.second);
    append(columns[2], a);
    place.first == place.second ? append(columns[3], b[i]) : append_null(columns[3]);
  }
  for (std::size_t node = 0; node < parts.size(); ++node) {
    Split& split = fleet.nodes[node].emplace_back(Split{static_cast<std::uint32_t>(parts[node].rows())});
    for (const Column& column : parts[node].columns) split.columns.push_back(encode_column(column));
  }
  return fleet;
}

std::string factors_of(const std::string& number) {
  const Sheet sheet = must(PaperFleet().run(kFactorKind, {}, number));
  std::string text;
  for (std::size_t row = 0; row < sheet.size(); ++row) {
    text += fmt::format(" {}^{}", sheet["factor"].integers[row], sheet["power"].integers[row]);
  }
  return text;
}

}  // namespace

TEST_CASE("factor finds primes, squares and factors beyond the first split") {
  CHECK(factors_of("2") == " 2^1");
  CHECK(factors_of("4") == " 2^2");
  CHECK(factors_of("360") == " 2^3 3^2 5^1");
  CHECK(factors_of("600851475143") == " 71^1 839^1 1471^1 6857^1");
  CHECK(factors_of("1000000007") == " 1000000007^1");
  CHECK(factors_of(std::to_string(4'194'319LL * 4'194'319)) == " 4194319^2");
  for (const std::string bad : {"1", "-6", "1e3", "9223372036854775808"}) {
    CHECK(must_fail(PaperFleet().run(kFactorKind, {}, bad)).code == Errc::usage);
  }
}

TEST_CASE("cg solves a small system, and refuses one that is not positive definite") {
  const Matrix matrix{{{0, 0}, 4}, {{0, 1}, 1}, {{1, 0}, 1}, {{1, 1}, 3}, {{2, 2}, 2}};
  const Sheet sheet = must(system_of(matrix, {1, 2, 3}).run(kConjugateGradientKind));
  CHECK(sheet["x"].reals.at(0) == doctest::Approx(1.0 / 11));
  CHECK(sheet["x"].reals.at(1) == doctest::Approx(7.0 / 11));
  CHECK(sheet["x"].reals.at(2) == doctest::Approx(1.5));
  CHECK(must(system_of(matrix, {0, 0, 0}).run(kConjugateGradientKind))["x"].reals == std::vector<double>(3));
  CHECK_CONTAINS(must_fail(system_of(matrix, {1, 2, 3}).run(kConjugateGradientKind, {{"iterations", {"1"}}})).message,
                 "--iterations");
  CHECK(must(system_of(matrix, {0, 0, 3e-170}).run(kConjugateGradientKind))["x"].reals.at(2) * 1e170 ==
        doctest::Approx(1.5));
  CHECK_CONTAINS(must_fail(system_of(matrix, {1, HUGE_VAL, 3}).run(kConjugateGradientKind)).message, "i = 1, j = 1");
  const Matrix triangle{{{0, 0}, 4}, {{0, 1}, 1}, {{1, 1}, 3}, {{2, 2}, 2}};
  CHECK_CONTAINS(must_fail(system_of(triangle, {1, 2, 3}).run(kConjugateGradientKind)).message, "both triangles");
  const Matrix negative{{{0, 0}, -1}, {{1, 1}, -1}, {{2, 2}, -1}};
  CHECK_CONTAINS(must_fail(system_of(negative, {1, 2, 3}).run(kConjugateGradientKind)).message, "positive definite");
  CHECK_CONTAINS(must_fail(PaperFleet().run(kConjugateGradientKind)).message, "i and j");
}

TEST_CASE("cg solves the grounded Laplacian of the 1,354-bus grid") {
  const auto branches = shared_data("topology/case1354pegase_branches.csv");
  if (!branches) return;
  Matrix laplacian;
  std::ifstream file(*branches);
  std::string line;
  for (std::getline(file, line); std::getline(file, line);) {
    const std::int64_t from = std::stoll(line);
    const std::int64_t to = std::stoll(line.substr(line.find(',') + 1));
    for (const auto& [i, j] : {std::pair(from, to), std::pair(to, from)}) {
      if (i != 0) laplacian[{i, i}] += 1;
      if (i != 0 && j != 0) laplacian[{i, j}] -= 1;
    }
  }
  std::mt19937 random(1);
  std::vector<double> b(1354);
  for (std::size_t i = 1; i < b.size(); ++i) b[i] = static_cast<double>(random() % 2001) / 1000 - 1;

  const std::vector<double> x = must(system_of(laplacian, b).run(kConjugateGradientKind))["x"].reals;
  REQUIRE(x.size() == b.size());
  for (const auto& [place, a] : laplacian)
    b[static_cast<std::size_t>(place.first)] -= a * x[static_cast<std::size_t>(place.second)];
  double squares = 0;
  for (const double residual : b) squares += residual * residual;
  CHECK(std::sqrt(squares) < 1e-8);
}

}  // namespace gridfold::test
