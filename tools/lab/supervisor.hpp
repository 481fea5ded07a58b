// A lab's one background process: it shapes the links, is the parent of the agents, and takes orders.
#pragma once

#include <filesystem>

#include "schema/result.hpp"

namespace gridfold::lab {

// Runs until it is ordered down, gets SIGTERM or loses its folder, or until standard input ends without a byte: that
// is its maker's lifeline. Agents end with it, however it ends.
[[nodiscard]] Result<> supervise(const std::filesystem::path& folder);

}  // namespace gridfold::lab
