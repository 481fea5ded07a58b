// The JSON library, as the API uses it.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "schema/result.hpp"

namespace gridfold::api {

using Json = nlohmann::ordered_json;

// In both, bytes that are not UTF-8 become U+FFFD.
[[nodiscard]] inline std::string indented(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}
[[nodiscard]] inline std::string in_one_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

[[nodiscard]] inline Failure bad_json(Errc code, const Json::exception& error) {
  const std::string_view what = error.what();  // "[json.exception.parse_error.101] parse error at line 1, ..."
  return fail(code, "bad JSON: {}", what.substr(what.find(' ') + 1));
}

}  // namespace gridfold::api
