// Imports a sheet of readings: looks it over, then turns each row's cells into a series, a time and values.
#pragma once

#include "agent/ingest/loader.hpp"
#include "agent/ingest/sheet.hpp"

namespace gridfold {

[[nodiscard]] Result<ImportSummary> import_sheet(const ImportJob& job, const Sheet& sheet, Input& input);

}  // namespace gridfold
