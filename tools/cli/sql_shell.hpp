// gridfold sql without a query: a shell on a terminal, and otherwise a script from standard input.
#pragma once

#include <functional>
#include <string>

#include "schema/result.hpp"

namespace gridfold::cli {

// A script ends at its first error. In the shell, Ctrl-C ends only the statement at hand, if `run` heeds
// is_interrupted.
[[nodiscard]] Result<> run_statements(const std::function<Result<>(const std::string& statement)>& run);

}  // namespace gridfold::cli
