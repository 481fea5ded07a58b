// Matches the command line to a command and runs it. Hides CLI11, which is slow to compile.
#pragma once

#include "tools/cli/command.hpp"

namespace gridfold::cli {

// Also answers --help and --version. A command line that does not fit is Errc::usage.
[[nodiscard]] Result<> parse_and_run(const Command& program, std::vector<std::string> arguments);

}  // namespace gridfold::cli
