// A study's results as a table for people, or as JSON.
#pragma once

#include <span>
#include <string>

#include "tools/sim/study.hpp"

namespace gridfold::sim {

[[nodiscard]] std::string to_table(const Study& study, std::span<const Series> results);

// One series is the whole object; several are its list `results`.
[[nodiscard]] std::string to_json(const Study& study, std::span<const Series> results);

}  // namespace gridfold::sim
