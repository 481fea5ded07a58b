#include "agent/api/web_files.hpp"

#include <algorithm>
#include <limits>

#include "agent/ingest/byte_sources.hpp"

namespace gridfold::api {

Result<std::string> WebFile::unpacked() const {
  return read_up_to(gunzipped(source_of(std::string(gzipped))), std::numeric_limits<std::size_t>::max());
}

const WebFile* find_web_file(std::string_view name) {
  const std::span<const WebFile> files = web_files();
  const auto found = std::ranges::find(files, name, &WebFile::name);
  return found == files.end() ? nullptr : &*found;
}

}  // namespace gridfold::api
