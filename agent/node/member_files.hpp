// The two files that make a folder a member of a cluster: its secret key, and its vote and copy of the record.
#pragma once

#include <filesystem>
#include <string_view>

#include "agent/net/keys.hpp"
#include "agent/node/config.hpp"
#include "coordinator/election/codec.hpp"

namespace gridfold {

inline constexpr std::string_view kKeyFile = "node.key";
inline constexpr std::string_view kStateFile = "cluster.state";

[[nodiscard]] Result<KeyPair> load_keys(const std::filesystem::path& folder);
[[nodiscard]] Result<> save_keys(const std::filesystem::path& folder, const KeyPair& keys);

[[nodiscard]] Result<election::MemberState> load_state(const std::filesystem::path& folder);
[[nodiscard]] Result<> save_state(const std::filesystem::path& folder, NodeId self, const election::Vote& vote,
                                  const Record& record, const election::Standing& standing = {});

// For a folder whose two files have just been put back from a backup made at `backed_up`, before any agent runs on it.
// The node then rejoins without a vote, as a new incarnation. Does nothing where the folder is in no cluster.
[[nodiscard]] Result<> mark_restored(const std::filesystem::path& folder, WallTime backed_up);

// That the folder's key and name are those with which it joined.
[[nodiscard]] Result<> check_identity(const std::filesystem::path& folder, const Config& config, const KeyPair& keys,
                                      const Member& recorded);

}  // namespace gridfold
