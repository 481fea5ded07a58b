// Models from a scenario's text.
#pragma once

#include "tests/support/support.hpp"
#include "tools/lab/scenario_file.hpp"
#include "tools/sim/model.hpp"

namespace gridfold::sim {

// `trace` is the contents of a file of that name beside the scenario.
inline Model model_of(std::string_view text, std::uint64_t seed = 1, std::string_view trace = "") {
  const test::Scratch scratch;
  scratch.write("trace", trace);
  return {test::must(lab::read_scenario(scratch.write("fleet.toml", text), {lab::Use::sim, seed})), seed};
}

inline doctest::Approx about(double value, double share = 1e-6) { return doctest::Approx(value).epsilon(share); }

}  // namespace gridfold::sim
