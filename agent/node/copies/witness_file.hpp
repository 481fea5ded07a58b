// The file beside the store in which an origin's witness is kept.
#pragma once

#include <filesystem>

#include "agent/copies/origin.hpp"

namespace gridfold {

inline constexpr std::string_view kWitnessFile = "copies.state";

[[nodiscard]] copies::Witness load_witness(const std::filesystem::path& folder);  // Empty where it cannot be read.
[[nodiscard]] Result<> save_witness(const std::filesystem::path& folder, const copies::Witness& witness);

}  // namespace gridfold
