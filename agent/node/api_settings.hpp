// The [api] of a node's settings.
#pragma once

#include <string>
#include <string_view>

namespace gridfold {

class TomlReader;

inline constexpr std::string_view kApiOff = "off";

struct ApiSettings {
  std::string listen;       // IP:PORT, where port 0 is any free one; kApiOff; or empty for the default.
  std::string certificate;  // With `key`: PEM files, from the node's folder unless their paths are absolute.
  std::string key;

  bool operator==(const ApiSettings&) const = default;
};

[[nodiscard]] ApiSettings read_api_settings(const TomlReader& table);
[[nodiscard]] std::string api_settings_toml(const ApiSettings& settings);  // Empty for the defaults.

}  // namespace gridfold
