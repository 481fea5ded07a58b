// What the batch heuristics plan over: rows of equal tasks, runners with ready times, and a cost for each pair.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace gridfold {

class Matrix {
 public:
  static constexpr double kBarred = std::numeric_limits<double>::infinity();

  struct Runner {
    double ready = 0;
    std::uint32_t slots = 1;
  };

  // In seconds, of one task in one slot. A transfer of kBarred forbids the pair; every row must allow some runner.
  struct Cost {
    double transfer = 0;
    double run = 0;
    bool operator==(const Cost&) const = default;
  };

  // Ordered by completion; of equals, the one that moves least comes first, and then the lowest index.
  struct Choice {
    double completion = kBarred;
    double transfer = kBarred;
    std::size_t runner = 0;
    std::size_t row = 0;
    auto operator<=>(const Choice&) const = default;
  };

  std::vector<std::uint32_t> counts;  // Each row's unassigned tasks.
  std::vector<Runner> runners;

  // Of each row's next task on each runner, row after row. A cost may grow when a task is assigned, but never falls.
  std::vector<Cost> costs;
  std::uint64_t seed = 0;  // For heuristics that choose at random.
  std::uint64_t costs_scanned = 0;

  virtual ~Matrix() = default;

  [[nodiscard]] Cost& cost(std::size_t row, std::size_t runner) { return costs[row * runners.size() + runner]; }

  // The same for all runners. These reads are most of a heuristic's work, so they are counted.
  [[nodiscard]] std::span<const Cost> scan(std::size_t row) {
    costs_scanned += runners.size();
    return {&cost(row, 0), runners.size()};
  }

  [[nodiscard]] Choice choice(std::size_t row, std::size_t runner) {
    const Cost pair = cost(row, runner);
    return {runners[runner].ready + pair.transfer + pair.run, pair.transfer, runner, row};
  }

  // Gives one of the row's tasks to the runner. False where the rest of the plan is not wanted.
  [[nodiscard]] bool assign(std::size_t row, std::size_t runner) {
    const Cost pair = cost(row, runner);
    --counts[row];
    runners[runner].ready += pair.transfer + pair.run / runners[runner].slots;
    return on_assigned(row, runner);
  }

 private:
  virtual bool on_assigned(std::size_t row, std::size_t runner) = 0;
};

// Each assigns every task, unless the matrix stops it.
using Heuristic = void (*)(Matrix& matrix);
void min_min(Matrix& matrix);
void max_min(Matrix& matrix);
void sufferage(Matrix& matrix);
void fast_greedy(Matrix& matrix);
void mct(Matrix& matrix);
void met(Matrix& matrix);
void olb(Matrix& matrix);

}  // namespace gridfold
