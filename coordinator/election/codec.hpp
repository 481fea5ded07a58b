// The election's messages and a member's stored state, as bytes.
#pragma once

#include "coordinator/election/election.hpp"
#include "schema/result.hpp"

namespace gridfold::election {

// What a member knows beyond the record, and no later record can take back.
struct Standing {
  std::uint32_t incarnation = 1;
  WallTime restored_from{};        // While it abstains: when its backup was made.
  NodeId proven{};                 // The newest member known to have run, whose join was therefore committed.
  std::vector<Bytes> revocations;  // Signed orders.
  bool operator==(const Standing&) const = default;
};

// All that a member must remember, apart from its secret key.
struct MemberState {
  NodeId self{};
  Vote vote;
  Record record;
  Standing standing;
  bool operator==(const MemberState&) const = default;
};

[[nodiscard]] Bytes encode(const Message& message);
[[nodiscard]] Result<Message> decode_message(ByteView bytes);

[[nodiscard]] Bytes encode_state(NodeId self, const Vote& vote, const Record& record, const Standing& standing = {});
[[nodiscard]] Result<MemberState> decode_state(ByteView bytes);  // Its record holds `self` and a voter.

[[nodiscard]] Bytes encode_member(const Member& member);
[[nodiscard]] Result<Member> decode_member(ByteView bytes);

[[nodiscard]] Result<RecordKey> decode_key(ByteView bytes);

}  // namespace gridfold::election
