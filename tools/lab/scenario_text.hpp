// Writes a scenario as a TOML file of the plain form.
#pragma once

#include <string>

#include "tools/lab/scenario.hpp"

namespace gridfold::lab {

// The nodes with their speeds and tasks, and the listed links. Nothing else of `scenario` is kept.
[[nodiscard]] std::string to_toml(const Scenario& scenario);

}  // namespace gridfold::lab
