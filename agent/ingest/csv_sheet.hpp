// CSV as a sheet: the rows below the header.
#pragma once

#include "agent/ingest/csv_head.hpp"

namespace gridfold {

// Its columns are yet to be named. `head` has at least one row.
[[nodiscard]] Sheet csv_sheet(const CsvHead& head);

}  // namespace gridfold
