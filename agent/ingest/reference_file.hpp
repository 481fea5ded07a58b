// Reads a CSV file as a reference table. Its first row is the header, and it needs no time and no key.
#pragma once

#include <filesystem>
#include <set>

#include "agent/columns/reference_table.hpp"
#include "agent/ingest/import_request.hpp"

namespace gridfold {

struct ReferenceFile {
  ReferencePtr table;
  ImportSummary summary;
};

// Without --tz, times that state no zone are read in that of the tables of readings, which are `zones`.
[[nodiscard]] Result<ReferenceFile> read_reference_file(const ImportRequest& request, const ByteSource& source,
                                                        const std::set<std::string>& zones,
                                                        const std::filesystem::path& spool_folder);

}  // namespace gridfold
