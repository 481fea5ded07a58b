// The kinds of source. Each has a file of its own, and a line below and in source_settings.cpp.
#pragma once

#include <string_view>

#include "agent/node/host_and_port.hpp"
#include "agent/node/sources/source_context.hpp"
#include "agent/node/toml_reader.hpp"
#include "registry/node.hpp"

namespace gridfold {

struct SourceKind {
  std::string_view name;

  // Reads the keys of its own, and refuses what is wrong with them. It opens no file and no socket.
  SourceBody (*configure)(const TomlReader& toml, const SourceSettings& common);
};

// Each refuses a key that is wrong, or absent with no default.
[[nodiscard]] HostAndPort read_address(const TomlReader& toml, std::string_view key, std::string_view usual = "");
[[nodiscard]] std::string read_required(const TomlReader& toml, std::string_view key, std::string_view example);
[[nodiscard]] std::size_t read_choice(const TomlReader& toml, std::string_view key,
                                      const std::vector<std::string>& words);  // 0 if absent.

}  // namespace gridfold
