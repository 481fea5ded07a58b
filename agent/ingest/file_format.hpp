// The formats of files of readings. Each has a file of its own, and a line below and in import.cpp.
#pragma once

#include <string_view>

#include "agent/ingest/sheet.hpp"

namespace gridfold {

struct FileFormat {
  std::string_view name;
  bool (*recognises)(std::string_view start);
  Result<Sheet> (*read)(Input& input, const ImportOptions& options);  // With its columns named.
};

extern const FileFormat kComtradeFile;
extern const FileFormat kCsvFile;
extern const FileFormat kJsonLinesFile;
extern const FileFormat kLineProtocolFile;

}  // namespace gridfold
