// MCT, MET, OLB and Fast Greedy: take the tasks one by one, and give each to the runner that is best by one measure.
#include <algorithm>
#include <numeric>
#include <random>
#include <tuple>

#include "coordinator/placement/matrix.hpp"

namespace gridfold {
namespace {

constexpr auto kCompletion = [](double ready, Matrix::Cost cost) { return ready + cost.transfer + cost.run; };

// Of runners that measure the same, the one that moves least comes first, and then the lowest index.
bool assign_to_best(Matrix& matrix, std::size_t row, const auto& measure) {
  std::tuple best{Matrix::kBarred, Matrix::kBarred, std::size_t{0}};
  const std::span<const Matrix::Cost> costs = matrix.scan(row);
  for (std::size_t runner = 0; runner < costs.size(); ++runner) {
    const double value = measure(matrix.runners[runner].ready, costs[runner]);
    if (value > std::get<0>(best) || costs[runner].transfer == Matrix::kBarred) continue;
    best = std::min(best, {value, costs[runner].transfer, runner});
  }
  return matrix.assign(row, std::get<std::size_t>(best));
}

void assign_in_order(Matrix& matrix, const auto& measure) {
  for (std::size_t row = 0; row < matrix.counts.size(); ++row) {
    while (matrix.counts[row] > 0) {
      if (!assign_to_best(matrix, row, measure)) return;
    }
  }
}

}  // namespace

void mct(Matrix& matrix) { assign_in_order(matrix, kCompletion); }

void met(Matrix& matrix) {
  assign_in_order(matrix, [](double /*ready*/, Matrix::Cost cost) { return cost.run; });
}

void olb(Matrix& matrix) {
  assign_in_order(matrix, [](double ready, Matrix::Cost /*cost*/) { return ready; });
}

void fast_greedy(Matrix& matrix) {
  std::mt19937_64 random(matrix.seed);
  for (auto left = std::reduce(matrix.counts.begin(), matrix.counts.end(), std::uint64_t{0}); left > 0; --left) {
    std::size_t row = 0;
    for (std::uint64_t task = random() % left; task >= matrix.counts[row]; ++row) task -= matrix.counts[row];
    if (!assign_to_best(matrix, row, kCompletion)) return;
  }
}

}  // namespace gridfold
