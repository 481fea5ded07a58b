// Max-Min and Sufferage: again and again, the task that is hardest to place goes to the runner that completes it first.
#include <algorithm>
#include <optional>

#include "coordinator/placement/matrix.hpp"

namespace gridfold {
namespace {

struct BestTwo {
  Matrix::Choice best;
  Matrix::Choice second;
};

BestTwo best_two(Matrix& matrix, std::size_t row) {
  BestTwo two;
  const std::span<const Matrix::Cost> costs = matrix.scan(row);
  for (std::size_t runner = 0; runner < costs.size(); ++runner) {
    if (matrix.runners[runner].ready + costs[runner].transfer + costs[runner].run > two.second.completion) continue;
    const Matrix::Choice choice = matrix.choice(row, runner);
    if (choice < two.second) two.second = choice;
    if (two.second < two.best) std::swap(two.best, two.second);
  }
  return two;
}

// Completions only grow, so a row's best two stand until one of them has changed.
void assign_hardest_first(Matrix& matrix, const auto& hardness) {
  const auto stands = [&](const Matrix::Choice& choice) {
    return choice.completion == Matrix::kBarred || matrix.choice(choice.row, choice.runner) == choice;
  };
  std::vector<std::optional<BestTwo>> rows(matrix.counts.size());
  while (true) {
    const BestTwo* hardest = nullptr;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (matrix.counts[row] == 0) continue;
      std::optional<BestTwo>& two = rows[row];
      if (!two || !stands(two->best) || !stands(two->second)) two = best_two(matrix, row);
      if (hardest == nullptr || hardness(*two) > hardness(*hardest)) hardest = &*two;
    }
    if (hardest == nullptr || !matrix.assign(hardest->best.row, hardest->best.runner)) return;
  }
}

}  // namespace

void max_min(Matrix& matrix) {
  assign_hardest_first(matrix, [](const BestTwo& two) { return two.best.completion; });
}

void sufferage(Matrix& matrix) {
  assign_hardest_first(matrix, [](const BestTwo& two) { return two.second.completion - two.best.completion; });
}

}  // namespace gridfold
