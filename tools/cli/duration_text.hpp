// Spans of time as users type them.
#pragma once

#include <string_view>

#include "schema/result.hpp"
#include "schema/units.hpp"

namespace gridfold::cli {

// "500ms", "30s", "1.5m" or "1.5min", "2h", "7d"; a bare number is seconds. From a millisecond to a year.
[[nodiscard]] Result<Duration> parse_duration(std::string_view text);

}  // namespace gridfold::cli
