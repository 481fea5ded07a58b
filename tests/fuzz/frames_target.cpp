// The frames of one connection, a part each, at a link that has messages of its own under way.
#include "agent/net/link.hpp"
#include "tests/fuzz/target.hpp"

namespace gridfold::fuzz {
namespace {

constexpr Duration kFrameGap = std::chrono::milliseconds(5);

// The same frames from the peer always lead to the same frames in return.
struct LinkEnd {
  LinkEnd(std::uint32_t peer, std::size_t message_bytes) : link(NodeId{peer}, access, peer) {
    link.connected(now);
    for (const Lane lane : {Lane::control, Lane::bulk, Lane::lossy}) {
      link.send(lane, {Topic::jobs, Bytes(lane == Lane::bulk ? message_bytes : 9, 7)}, [] {});
    }
    link.probe(now, 3000, [](std::uint64_t) {});
    poll();
  }

  Result<> take(ByteView bytes) {
    std::ignore = net::decode_parcel(bytes);
    const std::optional<net::Frame> frame = net::decode(bytes);
    if (!frame) return fail(Errc::corrupt, "no frame");
    std::ignore = link.receive(now += kFrameGap, *frame);
    std::ignore = link.clock_ahead();
    poll();
    return {};
  }

  void poll() {
    for (Bytes& frame : link.poll(now).frames) sent.push_back(std::move(frame));
  }

  Instant now{std::chrono::seconds(1)};
  net::AccessLink access;
  net::Link link;
  std::vector<Bytes> sent;
};

std::vector<Bytes> frame_seeds() {
  LinkEnd peer(1, 1500);
  LinkEnd tested(2, 40'000);
  for (std::size_t to_tested = 0, to_peer = 0; to_tested < peer.sent.size() && to_tested < 40;) {
    std::ignore = tested.take(peer.sent[to_tested++]);
    for (; to_peer < tested.sent.size(); ++to_peer) std::ignore = peer.take(tested.sent[to_peer]);
  }
  return {joined(peer.sent)};
}

Result<> take_frames(ByteView input) {
  LinkEnd tested(2, 40'000);
  for (const Bytes& frame : parts_of(input)) GRIDFOLD_TRY(tested.take(frame));
  return {};
}

const Target kFrames("frames", frame_seeds, take_frames);

}  // namespace
}  // namespace gridfold::fuzz
