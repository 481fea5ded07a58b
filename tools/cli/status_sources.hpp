// The part of the fleet's status that shows its sources of readings.
#pragma once

#include <string>

#include "agent/api/service.hpp"

namespace gridfold::cli {

// A row for each source, and then a line for each fault and each last reject. Nothing where no node has a source.
void append_sources(std::string& out, const FleetStatus& status);

}  // namespace gridfold::cli
