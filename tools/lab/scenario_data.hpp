// Reads the measurements that a scenario can point to. An error names the file and the line.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "schema/result.hpp"
#include "tools/lab/scenario.hpp"

namespace gridfold::lab {

struct LinkTrace {
  double mean_mb_s = 0;
  std::shared_ptr<const Trace> shape;
};

// In Mahimahi's format: a line for each 1,500-byte packet, with the millisecond at which it may cross.
[[nodiscard]] Result<LinkTrace> read_trace(const std::filesystem::path& file);

// Square, row by row, with no header. An empty cell, or one of zero or less, reads as zero.
[[nodiscard]] Result<std::vector<std::vector<double>>> read_matrix(const std::filesystem::path& file);

struct PairRow {
  std::string from;
  std::string to;
  double value = 0;  // Zero without a column for it, or where that is empty.
};

// From a file with a header. `columns` names the two ends and perhaps the value, in any case.
[[nodiscard]] Result<std::vector<PairRow>> read_pairs(const std::filesystem::path& file,
                                                      const std::vector<std::string>& columns);

}  // namespace gridfold::lab
