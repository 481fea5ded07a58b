// Compares the methods that place reservations, on a job log or on made-up sets, with the code that agents run.
#pragma once

#include "tools/sim/study.hpp"

namespace gridfold::sim {

// One method at one value. The figures are means over the seeds.
struct MethodFigures {
  std::string method;
  std::string value;
  double over_bound = 0;  // The largest capacity-makespan, over P0.
  double over_mean = 0;
  double imbalance = 0;
  double hand_overs = 0;
  double refused = 0;
};

[[nodiscard]] bool is_of_reservations(const Study& study);  // Its file has [reservations].

// The study's policies are methods. None, or "all", stands for each, with several values of k.
[[nodiscard]] Result<std::vector<MethodFigures>> compare_methods(const Study& study);

[[nodiscard]] std::string to_table(const Study& study, const std::vector<MethodFigures>& results);
[[nodiscard]] std::string to_json(const Study& study, const std::vector<MethodFigures>& results);

}  // namespace gridfold::sim
