// Reads the branches of a grid that pandapower has saved as JSON.
#pragma once

#include "tools/lab/scenario_data.hpp"

namespace gridfold::lab {

// Lines with their lengths in km, and then transformers.
[[nodiscard]] Result<std::vector<PairRow>> read_pandapower(const std::filesystem::path& file);

}  // namespace gridfold::lab
