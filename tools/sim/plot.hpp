// A study's results as a picture.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/sim/study.hpp"
#include "tools/sim/svg.hpp"

namespace gridfold::sim {

struct DotRow {
  std::vector<double> values;
  double typical = 0;
  std::string label;
};

// Rows of dots over an axis from `least`, each with a stroke at its typical value and its label on the right. `start`
// is the left end of the first row, and `size` that of a row.
void draw_dots(Svg& svg, std::span<const DotRow> rows, double least, Point start, Point size);

// SVG. For a sweep, each policy's mean time and share moved against the parameter; otherwise each policy's time over
// the bound and share moved, seed by seed.
[[nodiscard]] std::string draw_plot(const Study& study, std::span<const Series> results);

}  // namespace gridfold::sim
