// Chooses a new table's key: the columns that say which device a reading is from.
#pragma once

#include <string>
#include <vector>

#include "agent/ingest/sheet.hpp"
#include "agent/ingest/sheet_survey.hpp"

namespace gridfold {

// Names in the file's order; none where nothing names a device. Fails, proposing --key, where only a column that might
// as well be a measurement tells the rows of one time apart.
[[nodiscard]] Result<std::vector<std::string>> choose_key(const Sheet& sheet, const SheetSurvey& survey);

}  // namespace gridfold
