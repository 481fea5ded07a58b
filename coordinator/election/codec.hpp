// The election's messages and a member's stored state, as bytes.
#pragma once

#include "coordinator/election/election.hpp"
#include "schema/result.hpp"

namespace gridfold::election {

// All that a member must remember, apart from its secret key.
struct MemberState {
  NodeId self{};
  Vote vote;
  Record record;
  bool operator==(const MemberState&) const = default;
};

[[nodiscard]] Bytes encode(const Message& message);
[[nodiscard]] Result<Message> decode_message(ByteView bytes);

[[nodiscard]] Bytes encode_state(NodeId self, const Vote& vote, const Record& record);
[[nodiscard]] Result<MemberState> decode_state(ByteView bytes);  // Its record holds `self` and a voter.

[[nodiscard]] Result<RecordKey> decode_key(ByteView bytes);

}  // namespace gridfold::election
