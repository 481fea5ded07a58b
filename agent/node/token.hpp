// An invitation as its holder sees it: one word that is safe to paste into a shell.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/net/network.hpp"
#include "coordinator/election/record.hpp"

namespace gridfold {

struct Token {
  SecretKey guest{};
  WallTime expires{};       // For messages only: the coordinator's record decides.
  std::vector<Peer> hosts;  // Members to ask, without their ids.
};

[[nodiscard]] std::string encode_token(const Token& token);
[[nodiscard]] Result<Token> decode_token(std::string_view text);  // White space is ignored.

[[nodiscard]] WallTime wall_time();

}  // namespace gridfold
