// Frames as bytes, and what they cost on the wire.
#pragma once

#include <cstdint>
#include <optional>

#include "schema/link_generated.h"
#include "schema/units.hpp"

namespace gridfold::net {

using Frame = wire::FrameT;
using Parcel = wire::ParcelT;
using wire::Cargo;
using wire::ParcelKind;

inline constexpr std::uint8_t kProtocolVersion = 1;

inline constexpr std::uint32_t kMinChunkBytes = 256;        // Below this, headers would take most of a link.
inline constexpr std::uint32_t kMaxChunkBytes = 64 * 1024;  // Larger chunks are no faster, even on loopback.
inline constexpr std::uint32_t kMaxHeaderBytes = 160;       // All of a frame but its data, with CURVE's share.
inline constexpr std::uint32_t kMaxFrameBytes = kMaxChunkBytes + 1024;  // Leaves room for later fields; more hangs up.

[[nodiscard]] Bytes encode(Frame frame);
[[nodiscard]] Bytes encode_for_guest(ByteView message);  // Also from one.

// Nullopt if the frame is damaged or of another protocol version. `bytes` need not be aligned.
[[nodiscard]] std::optional<Frame> decode(ByteView bytes);

// Nullopt if the parcel is damaged, or too large to hold one frame.
[[nodiscard]] std::optional<Parcel> decode_parcel(ByteView bytes);

// What an encoded frame takes above TCP.
[[nodiscard]] std::uint32_t cost_of(const Bytes& encoded);

// What a carrier counts, both ways and erring high: with the headers of IPv6 and TCP, and TCP's acknowledgements.
[[nodiscard]] std::uint64_t billed_for(std::size_t frame_bytes);
inline constexpr std::uint64_t kBilledForDial = 320;        // One that is never answered is repeated three times.
inline constexpr std::uint64_t kBilledForHandshake = 2400;  // CURVE's, and closing the connection.

}  // namespace gridfold::net
