// What --help prints.
#pragma once

#include <string>

#include "tools/cli/command.hpp"

namespace gridfold::cli {

// What follows the command's name: " TABLE FILE... [OPTIONS]".
[[nodiscard]] std::string usage_of(const Command& command);

// `path` is what is typed to reach the command: "gridfold lab up". Headings are bold where `colour` says so.
[[nodiscard]] std::string help_text(const Command& command, const std::string& path, bool colour);

}  // namespace gridfold::cli
