// Asks before something is done for good.
#pragma once

#include <string_view>

#include "tools/cli/command.hpp"

namespace gridfold::cli {

[[nodiscard]] Option yes_option(bool& confirmed);

// `deed` follows "this would". Without a terminal it fails, and asks for --yes.
[[nodiscard]] Result<> confirm(std::string_view deed);

}  // namespace gridfold::cli
