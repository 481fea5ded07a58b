// Many simulated runs of one scenario: each policy on each seed, at each value of a swept parameter.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "tools/sim/simulation.hpp"

namespace gridfold::sim {

struct Sweep {
  std::string key;  // Of the scenario, as in a setting, or policy.OPTION. Empty for no sweep.
  std::vector<std::string> values{""};
};

[[nodiscard]] Result<Sweep> parse_sweep(std::string_view text);  // KEY=VALUE,VALUE,...

struct Study {
  std::filesystem::path file;
  std::vector<std::string> settings;  // KEY=VALUE, over the file's.
  std::vector<std::string> policies;
  std::uint32_t first_seed = 1;
  std::uint32_t seeds = 1;
  Sweep sweep;
};

// One policy at one value.
struct Series {
  std::string policy;
  std::string value;
  std::vector<Figures> runs;  // One for each seed.

  template <class Figure>
  [[nodiscard]] double mean(const Figure& figure) const {
    double sum = 0;
    for (const Figures& run : runs) sum += std::invoke(figure, run);
    return sum / static_cast<double>(runs.size());
  }
  [[nodiscard]] double worst_over_bound() const;
};

using OnRun = std::function<void(const Series& series, const Model& model, const Outcome& outcome)>;

// In order of value, then of policy. `on_run` is called after each run, with the series that it has joined.
[[nodiscard]] Result<std::vector<Series>> run_study(const Study& study, const OnRun& on_run = {});

}  // namespace gridfold::sim
