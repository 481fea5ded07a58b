// A study's results as a picture.
#pragma once

#include <span>
#include <string>

#include "tools/sim/study.hpp"

namespace gridfold::sim {

// SVG. For a sweep, each policy's mean time and share moved against the parameter; otherwise each policy's time over
// the bound and share moved, seed by seed.
[[nodiscard]] std::string draw_plot(const Study& study, std::span<const Series> results);

}  // namespace gridfold::sim
