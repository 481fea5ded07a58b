// Frames as bytes, and what they cost on the wire.
#pragma once

#include <cstdint>
#include <optional>

#include "schema/link_generated.h"
#include "schema/units.hpp"

namespace gridfold::net {

using Frame = wire::FrameT;
using wire::Cargo;

inline constexpr std::uint8_t kProtocolVersion = 1;

inline constexpr std::uint32_t kMinChunkBytes = 256;        // Below this, headers would take most of a link.
inline constexpr std::uint32_t kMaxChunkBytes = 64 * 1024;  // Larger chunks are no faster, even on loopback.
inline constexpr std::uint32_t kMaxHeaderBytes = 160;       // All of a frame but its data, with CURVE's share.
inline constexpr std::uint32_t kMaxFrameBytes = kMaxChunkBytes + 1024;  // Leaves room for later fields; more hangs up.

[[nodiscard]] Bytes encode(Frame frame);
[[nodiscard]] Bytes encode_for_guest(ByteView message);  // Also from one.

// Nullopt if the frame is damaged or of another protocol version. `bytes` need not be aligned.
[[nodiscard]] std::optional<Frame> decode(ByteView bytes);

// What an encoded frame takes above TCP.
[[nodiscard]] std::uint32_t cost_of(const Bytes& encoded);

}  // namespace gridfold::net
