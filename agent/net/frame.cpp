#include "agent/net/frame.hpp"

#include "agent/net/network.hpp"
#include "schema/wire.hpp"

namespace gridfold {
namespace net {
namespace {

std::uint64_t with_zeromq_framing(std::size_t frame_bytes) {
  constexpr std::uint64_t kCurveBytes = 33;
  const std::uint64_t sealed = frame_bytes + kCurveBytes;
  return sealed + (sealed > 255 ? 9 : 2);  // The long or the short length prefix.
}

}  // namespace

Bytes encode(Frame frame) {
  frame.version = kProtocolVersion;
  return pack(frame);
}

Bytes encode_for_guest(ByteView message) {
  Frame frame;
  frame.cargo = Cargo::guest;
  frame.data.assign(message.begin(), message.end());
  return encode(std::move(frame));
}

std::optional<Frame> decode(ByteView bytes) {
  constexpr std::int64_t kMaxStamp = std::int64_t{1} << 61;  // 73 years; keeps sums of stamps from overflowing.
  auto frame = unpack<Frame>(Bytes(bytes.begin(), bytes.end()), "a frame");
  if (!frame || frame->version != kProtocolVersion || frame->stamp < 0 || frame->stamp > kMaxStamp) return std::nullopt;
  return std::move(*frame);
}

std::optional<Parcel> decode_parcel(ByteView bytes) {
  if (bytes.size() > kMaxFrameBytes + kMaxHeaderBytes) return std::nullopt;
  auto parcel = unpack<Parcel>(Bytes(bytes.begin(), bytes.end()), "a parcel");
  if (!parcel || parcel->kind > ParcelKind::closed) return std::nullopt;
  return std::move(*parcel);
}

std::uint32_t cost_of(const Bytes& encoded) { return static_cast<std::uint32_t>(with_zeromq_framing(encoded.size())); }

std::uint64_t billed_for(std::size_t frame_bytes) {
  constexpr std::uint64_t kSegmentBytes = 1300;  // Mobile networks often have a small MTU.
  constexpr std::uint64_t kPacketHeaderBytes = 72;
  const std::uint64_t bytes = with_zeromq_framing(frame_bytes);
  const std::uint64_t segments = bytes / kSegmentBytes + 1;
  return bytes + (segments + (segments + 1) / 2) * kPacketHeaderBytes;
}

}  // namespace net

std::uint64_t wire_bytes(std::size_t message_bytes) {
  constexpr std::uint64_t kTypicalChunkBytes = 16 << 10;
  constexpr std::uint64_t kHeaderAndReceiptBytes = 240;
  return message_bytes + (message_bytes / kTypicalChunkBytes + 1) * kHeaderAndReceiptBytes;
}

}  // namespace gridfold
