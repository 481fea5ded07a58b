// Prints the thesis's simulation over 100 seeds beside the reference figures, and fails where the two disagree.
#include <fmt/format.h>

#include "tools/sim/thesis_reference.hpp"

int main() {
  using namespace gridfold::sim;
  constexpr std::uint32_t kSeeds = 100;
  bool all_agree = true;
  fmt::print("policy                       sizes    Trans  time (s)  over bound  reference  locality  reference\n");
  for (const ThesisReference& reference : kThesisReferences) {
    const ThesisCase& setting = reference.setting;
    const ThesisFigures ours = run_thesis(setting, kSeeds).value();
    const bool agrees = reference.agrees_with(ours);
    all_agree = all_agree && agrees;
    fmt::print("{:<29}{:<9}x {:<3}{:>10.0f}{:>12.3f}{:>11.3f}{:>10.3f}{:>11.3f}{}\n", setting.policy,
               setting.unequal_sizes ? "unequal" : "equal", setting.transfer_scale, ours.seconds, ours.over_bound,
               reference.over_bound, ours.locality, reference.locality, agrees ? "" : "  differs");
  }
  fmt::print("\nnearest-backlog with t unlimited\nm     time (s)  over bound  locality\n");
  for (const double share : {0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0}) {
    const ThesisFigures ours = run_thesis({fmt::format("nearest-backlog:m={},t=inf", share)}, kSeeds).value();
    fmt::print("{:<4}{:>10.0f}{:>12.3f}{:>10.3f}\n", share, ours.seconds, ours.over_bound, ours.locality);
  }
  return all_agree ? 0 : 1;
}
