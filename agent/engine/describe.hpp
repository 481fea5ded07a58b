// A plan in words, for EXPLAIN.
#pragma once

#include <string>
#include <vector>

#include "agent/engine/plan.hpp"

namespace gridfold::engine {

// A line for each thing that the steps do, in order. Expressions are spelled as the engine computes them.
[[nodiscard]] std::vector<std::string> describe(const QueryPlan& query);

}  // namespace gridfold::engine
