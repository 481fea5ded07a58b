// Keeps `sudo gridfold ...` from leaving files in a node's folder that its agent cannot open.
#pragma once

#include <cstdint>
#include <filesystem>

#include "schema/result.hpp"

namespace gridfold::cli {

enum class RootKeeps : std::uint8_t {
  nothing,
  reading,  // Of any file, such as one to import from a private home.
};

// Where root works on another user's folder, the process becomes that user for good, and makes only private files.
// Otherwise, and for a missing folder, it does nothing. Call it before any thread starts.
[[nodiscard]] Result<> become_owner_of(const std::filesystem::path& folder, RootKeeps keeps);

}  // namespace gridfold::cli
