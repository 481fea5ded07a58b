// The files that the build puts into the program: the dashboard's, and the API's description.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "schema/result.hpp"

namespace gridfold::api {

struct WebFile {
  std::string_view name;
  std::string_view media_type;
  std::string_view gzipped;

  [[nodiscard]] Result<std::string> unpacked() const;
};

[[nodiscard]] std::span<const WebFile> web_files();  // Written by embed.cmake.

[[nodiscard]] const WebFile* find_web_file(std::string_view name);  // Null where there is none.

}  // namespace gridfold::api
