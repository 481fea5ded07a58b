// The query of a URL, and its escapes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "schema/result.hpp"

namespace gridfold::api {

struct UrlParameter {
  std::string name;
  std::string value;  // Decoded.
};

// `query` is what follows the question mark.
[[nodiscard]] Result<std::vector<UrlParameter>> parse_query(std::string_view query);

// Of a whole URL, decoded; empty where it is absent or badly escaped.
[[nodiscard]] std::string parameter_of(std::string_view url, std::string_view name);

[[nodiscard]] std::string percent_encoded(std::string_view text);

}  // namespace gridfold::api
