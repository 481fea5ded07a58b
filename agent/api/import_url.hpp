// An import's options as a URL's query, since the body is the file. The names are those of the command line.
#pragma once

#include <string>
#include <string_view>

#include "agent/ingest/import_request.hpp"

namespace gridfold::api {

[[nodiscard]] std::string to_query(const ImportRequest& request);
[[nodiscard]] Result<ImportRequest> parse_import_query(std::string_view query);

}  // namespace gridfold::api
