// Reads a scenario's TOML file. docs/scenarios.md lists the keys.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "schema/result.hpp"
#include "tools/lab/scenario.hpp"

namespace gridfold::lab {

// The lab drops what real agents have of their own, and refuses what its shaper cannot do.
enum class Use : std::uint8_t { lab, sim };

struct Reading {
  Use use = Use::lab;
  std::uint64_t seed = 1;             // For what the file leaves to chance.
  std::vector<std::string> settings;  // As TomlReader::open takes them.
};

// An error names the file, the line and the key.
[[nodiscard]] Result<Scenario> read_scenario(const std::filesystem::path& file, const Reading& reading = {});

}  // namespace gridfold::lab
