// Settings to start a node from: those of firmware-configs/profiles, or a user's own.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "agent/node/config.hpp"

namespace gridfold::field {

struct Profile {
  std::string text;  // With its comments.
  Config config;
};

[[nodiscard]] std::vector<std::string> profile_names();

// `choice` is a profile's name, or else the path of a file, from `folder`. Empty for the defaults.
[[nodiscard]] Result<Profile> load_profile(const std::string& choice, const std::filesystem::path& folder = {});

// The secrets and certificates that the settings need beside them, as they are written there.
[[nodiscard]] std::vector<std::string> files_named_in(const Config& config);

}  // namespace gridfold::field
