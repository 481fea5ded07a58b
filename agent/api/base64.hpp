// Any bytes as text, for JSON.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gridfold::api {

[[nodiscard]] std::string to_base64(std::string_view bytes);
[[nodiscard]] std::optional<std::string> from_base64(std::string_view text);  // Line ends in it are passed over.

}  // namespace gridfold::api
