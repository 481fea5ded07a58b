// Finds a file's separator and its header, below whatever title or preamble it has.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "agent/ingest/input.hpp"

namespace gridfold {

struct CsvRecord {
  std::int64_t line = 0;
  std::vector<std::string> cells;
};

struct CsvHead {
  char separator = ',';
  CsvRecord header;
  std::vector<CsvRecord> rows;  // The first of those below it; none where the file has only a header.
  std::vector<std::string> notes;
};

// Refuses a file that is empty, is not CSV or has no header.
[[nodiscard]] Result<CsvHead> find_head(Input& input);

}  // namespace gridfold
