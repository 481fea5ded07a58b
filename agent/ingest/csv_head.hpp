// Finds a file's separator and its header, below whatever title or preamble it has.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "agent/ingest/sheet.hpp"

namespace gridfold {

struct CsvHead {
  char separator = ',';
  KeptRow header;             // Without cells where the file has none.
  std::vector<KeptRow> rows;  // The first of those below it; none where the file has only a header.
  std::vector<std::string> notes;
  std::vector<std::string> units;  // The row below the header, where it has only those.
  bool is_export = false;          // It starts as `gridfold export` writes.
};

// Refuses a file that is empty or is not CSV.
[[nodiscard]] Result<CsvHead> find_head(Input& input);

// The same for a table that need have no stamps to go by: only lines of one cell can be above its header.
[[nodiscard]] Result<CsvHead> find_plain_head(Input& input);

}  // namespace gridfold
