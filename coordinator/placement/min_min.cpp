// Min-Min: again and again, of all tasks on all runners, assign the one that would complete first. Equal tasks share a
// row (R. Zou, 2013), and each runner keeps its best row, so a step costs far less than a pass over the matrix.
#include <algorithm>
#include <queue>

#include "coordinator/placement/matrix.hpp"

namespace gridfold {

void min_min(Matrix& matrix) {
  using Choice = Matrix::Choice;
  std::priority_queue<Choice, std::vector<Choice>, std::greater<>> choices;
  const auto queue_best_for = [&](std::size_t runner) {
    Choice best;
    matrix.costs_scanned += matrix.counts.size();
    for (std::size_t row = 0; row < matrix.counts.size(); ++row) {
      if (matrix.counts[row] > 0) best = std::min(best, matrix.choice(row, runner));
    }
    if (best.completion < Matrix::kBarred) choices.push(best);
  };
  for (std::size_t runner = 0; runner < matrix.runners.size(); ++runner) queue_best_for(runner);

  // A choice's time can only have grown since it was queued, so one that still holds on top is the smallest of all.
  while (!choices.empty()) {
    const Choice top = choices.top();
    choices.pop();
    if (matrix.counts[top.row] > 0 && matrix.choice(top.row, top.runner) <= top) {
      const Matrix::Cost cost = matrix.cost(top.row, top.runner);
      if (!matrix.assign(top.row, top.runner)) return;
      if (matrix.counts[top.row] > 0 && matrix.cost(top.row, top.runner) == cost) {
        choices.push(matrix.choice(top.row, top.runner));
        continue;
      }
    }
    queue_best_for(top.runner);
  }
}

}  // namespace gridfold
