// A scenario as a TOML file. docs/lab.md lists the keys.
#pragma once

#include <filesystem>
#include <string>

#include "schema/result.hpp"
#include "tools/lab/scenario.hpp"

namespace gridfold::lab {

// An error names the file, the line and the key.
[[nodiscard]] Result<Scenario> read_scenario(const std::filesystem::path& file);

[[nodiscard]] std::string to_toml(const Scenario& scenario);

}  // namespace gridfold::lab
