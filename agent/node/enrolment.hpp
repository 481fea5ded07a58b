// Makes a folder a member of a cluster, while no agent runs on it. Tables already in the folder stay.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "agent/net/keys.hpp"
#include "agent/node/config.hpp"
#include "schema/result.hpp"

namespace gridfold {

[[nodiscard]] bool is_enrolled(const std::filesystem::path& folder);

// Both create the folder, its key and its gridfold.toml, and return the settings, with `advertise` filled in.
// After an error the folder is as it was, except that a join which the cluster may have recorded leaves the key, so
// that the same join can be run again. The founder is an operator, and `recovery` is not kept. A node that `replaces`
// takes the place of the dead member of its name.
[[nodiscard]] Result<Config> found_cluster(const std::filesystem::path& folder, Config config,
                                           const SecretKey& recovery = KeyPair::generate().secret_key);
[[nodiscard]] Result<Config> join_cluster(const std::filesystem::path& folder, Config config,
                                          std::string_view invitation, bool replaces = false);

// Whether the cluster answers to an invitation. It changes nothing, and so needs no folder.
[[nodiscard]] Result<> greet_cluster(const Config& config, std::string_view invitation);

}  // namespace gridfold
