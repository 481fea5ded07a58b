// Amounts of data as users type them.
#pragma once

#include <cstdint>
#include <string_view>

#include "schema/result.hpp"

namespace gridfold::cli {

// "800B", "50kB", "1.5MB", "2GB" or "1TB", in powers of 1,000 and in either case; a bare number is bytes.
[[nodiscard]] Result<std::uint64_t> parse_size(std::string_view text);

}  // namespace gridfold::cli
