#include "agent/net/frame.hpp"

#include "agent/net/network.hpp"
#include "schema/wire.hpp"

namespace gridfold {
namespace net {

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

std::uint32_t cost_of(const Bytes& encoded) {
  constexpr std::uint32_t kCurveBytes = 33;
  const std::uint32_t sealed = static_cast<std::uint32_t>(encoded.size()) + kCurveBytes;
  return sealed + (sealed > 255 ? 9 : 2);  // ZeroMQ's long or short length prefix.
}

}  // namespace net

std::uint64_t wire_bytes(std::size_t message_bytes) {
  constexpr std::uint64_t kTypicalChunkBytes = 16 << 10;
  constexpr std::uint64_t kHeaderAndReceiptBytes = 240;
  return message_bytes + (message_bytes / kTypicalChunkBytes + 1) * kHeaderAndReceiptBytes;
}

}  // namespace gridfold
