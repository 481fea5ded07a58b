#include "coordinator/fleet/fleet_view.hpp"

#include <fmt/core.h>

#include "schema/text.hpp"

namespace gridfold {

std::string describe(const Allowance& allowance) {
  std::string text =
      fmt::format("metered, {} of this month's {} used", format_bytes(static_cast<double>(allowance.spent_bytes)),
                  format_bytes(static_cast<double>(allowance.cap_bytes)));
  if (allowance.exhausted) {
    text +=
        "; the rest is kept for heartbeats, so it takes no part in jobs until the next month or a higher monthly_mb";
  } else if (allowance.optional_bytes == 0) {
    text += "; copies and moved tasks have stopped";
  }
  return text;
}

}  // namespace gridfold
