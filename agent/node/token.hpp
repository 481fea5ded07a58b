// An invitation and the recovery key as their holders see them: one word that is safe to paste into a shell.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/net/network.hpp"
#include "coordinator/election/record.hpp"

namespace gridfold {

// Enough of the recovery key for a newcomer to know its cluster, even where the host that answers is stolen.
using Anchor = std::array<std::uint8_t, 16>;
[[nodiscard]] Anchor anchor_of(const RecordKey& recovery_key);
[[nodiscard]] std::string cluster_name(const Anchor& anchor);  // As `status` has it.

struct Token {
  SecretKey guest{};
  WallTime expires{};       // For messages only: the coordinator's record decides.
  std::vector<Peer> hosts;  // Members to ask, without their ids.
  Anchor anchor{};
};

[[nodiscard]] std::string encode_token(const Token& token);
[[nodiscard]] Result<Token> decode_token(std::string_view text);  // White space is ignored.

[[nodiscard]] std::string encode_recovery_key(const SecretKey& secret);
[[nodiscard]] Result<SecretKey> decode_recovery_key(std::string_view text);

[[nodiscard]] WallTime wall_time();
[[nodiscard]] std::string format_wall_time(WallTime time);  // "2024-01-31T12:00:00Z".

}  // namespace gridfold
