// What an independent model of the thesis's simulation gives, as means of 100 seeds.
#pragma once

#include <array>
#include <cmath>

#include "tools/sim/thesis.hpp"

namespace gridfold::sim {

struct ThesisReference {
  ThesisCase setting;
  double over_bound = 0;
  double locality = 0;

  // The time of `local` is that of one unlucky node, which varies far more between seeds.
  [[nodiscard]] bool agrees_with(const ThesisFigures& ours) const {
    const double tolerance = setting.policy == "local" ? 0.1 : 0.03;
    return std::abs(ours.over_bound / over_bound - 1) <= tolerance && std::abs(ours.locality - locality) <= 0.05;
  }
};

inline constexpr auto kThesisReferences = std::to_array<ThesisReference>({
    {{"min-min"}, 1.018, 0.62},
    {{"min-min", 1, true}, 1.028, 0.28},
    {{"fast-greedy"}, 1.057, 0.055},
    {{"nearest"}, 1.054, 0.63},
    {{"backlog"}, 1.111, 0.74},
    {{"nearest-backlog:m=0.3,t=0.5"}, 1.055, 0.72},
    {{"hadoop"}, 1.127, 0.65},
    {{"local"}, 5.87, 1},
    {{"min-min", 10}, 1.080, 0.63},
    {{"min-min", 10, true}, 1.058, 0.51},
    {{"fast-greedy", 10}, 1.160, 0.16},
    {{"nearest", 10}, 1.126, 0.64},
    {{"backlog", 10}, 1.471, 0.83},
    {{"nearest-backlog:m=0.3,t=0.5", 10}, 1.124, 0.65},
    {{"hadoop", 10}, 1.584, 0.76},
    {{"local", 10}, 5.87, 1},
});

}  // namespace gridfold::sim
