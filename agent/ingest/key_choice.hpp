// Chooses a new table's key: the columns that say which device a reading is from.
#pragma once

#include <string>
#include <vector>

#include "agent/ingest/csv_layout.hpp"
#include "agent/ingest/csv_survey.hpp"

namespace gridfold {

// Names in the file's order; none where nothing names a device. Fails, proposing --key, where only a column that might
// as well be a measurement tells the rows of one time apart.
[[nodiscard]] Result<std::vector<std::string>> choose_key(const CsvLayout& layout, const CsvSurvey& survey);

}  // namespace gridfold
