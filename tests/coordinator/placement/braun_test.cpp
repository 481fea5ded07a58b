// The batch heuristics against the makespans known for the twelve matrices of Braun et al. (2001).
#include <algorithm>
#include <fstream>
#include <sstream>

#include "coordinator/placement/matrix.hpp"
#include "tests/support/support.hpp"

namespace gridfold {
namespace {

class BraunMatrix final : public Matrix {
 public:
  explicit BraunMatrix(const std::filesystem::path& file) {
    std::ifstream input(file);
    std::size_t tasks = 0;
    std::size_t machines = 0;
    int unused = 0;
    input >> tasks >> machines >> unused;
    counts.assign(tasks, 1);
    runners.resize(machines);
    for (double seconds = 0; input >> seconds;) costs.push_back({.run = seconds});
    REQUIRE(costs.size() == tasks * machines);
  }

 private:
  bool on_assigned(std::size_t /*row*/, std::size_t /*runner*/) override { return true; }
};

}  // namespace

TEST_CASE("six heuristics give the 72 Braun makespans") {
  const auto reference = test::shared_data("scheduling/braun_reference_makespans.csv");
  if (!reference) return;
  std::string text = test::read_file(*reference);
  REQUIRE(text.starts_with("instance,olb,mct,met,min_min,max_min,sufferage,"));
  std::ranges::replace(text, ',', ' ');
  std::istringstream table(text);
  int compared = 0;
  for (std::string rest, instance; std::getline(table, rest) && table >> instance;) {
    CAPTURE(instance);
    const BraunMatrix unplanned(reference->parent_path() / "braun" / instance);
    for (const Heuristic heuristic : {olb, mct, met, min_min, max_min, sufferage}) {
      BraunMatrix matrix = unplanned;
      heuristic(matrix);
      double want = 0;
      table >> want;
      CHECK(std::ranges::max(matrix.runners, {}, &Matrix::Runner::ready).ready == doctest::Approx(want).epsilon(1e-6));
      ++compared;
    }
  }
  CHECK(compared == 72);
}

}  // namespace gridfold
