// Copies what can still be read of a damaged store into a new one.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "schema/result.hpp"

namespace gridfold {

// From the store in the folder `from` into the empty folder `to`; nobody has either open. A split that is listed but
// cannot be read stays listed, as damaged, so that a copy can repair it. Gives a sentence on each table.
[[nodiscard]] Result<std::vector<std::string>> salvage_store(const std::filesystem::path& from,
                                                             const std::filesystem::path& to);

}  // namespace gridfold
