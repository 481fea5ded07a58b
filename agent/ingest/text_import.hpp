// Imports a file as lines of text, each kept byte for byte but for its line feed.
#pragma once

#include "agent/ingest/input.hpp"
#include "agent/ingest/loader.hpp"

namespace gridfold {

[[nodiscard]] Result<ImportSummary> import_text(const ImportJob& job, Input& input);

}  // namespace gridfold
