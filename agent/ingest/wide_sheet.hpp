// Sheets with a row for each day and a column for each of its intervals, read as one row a reading.
#pragma once

#include <span>

#include "agent/ingest/sheet.hpp"

namespace gridfold {

// Whether the rows have only dates, under many headers that are times of day or numbers.
[[nodiscard]] bool is_wide(Sheet sheet, std::span<const KeptRow> rows);

// Has the other columns, then the interval's start and `value`, for each cell that is not empty.
// Fails where the headers do not divide a day.
[[nodiscard]] Result<Sheet> narrowed(Sheet wide);

}  // namespace gridfold
