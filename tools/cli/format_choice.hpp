// For commands whose --format is one of a few.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "schema/result.hpp"
#include "schema/text.hpp"

namespace gridfold::cli {

[[nodiscard]] inline Result<> check_format(const std::string& format, const std::vector<std::string>& known) {
  if (std::ranges::count(known, format) > 0) return {};
  return fail(Errc::usage, "there is no format {}; {}", format, suggest(format, known, "formats"));
}

}  // namespace gridfold::cli
