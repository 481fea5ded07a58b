// Imports a CSV file of readings: looks it over, then turns each row's cells into a series, a time and values.
#pragma once

#include "agent/ingest/input.hpp"
#include "agent/ingest/loader.hpp"

namespace gridfold {

[[nodiscard]] Result<ImportSummary> import_csv(const ImportJob& job, Input& input);

}  // namespace gridfold
