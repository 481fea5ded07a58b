// What a relay can and cannot do with what it carries, and how much it holds.
#include <algorithm>

#include "agent/net/detour.hpp"
#include "agent/net/relay.hpp"
#include "schema/wire.hpp"
#include "tests/support/support.hpp"

namespace gridfold::net {
namespace {

struct TwoDetours {
  static constexpr NodeId kRelay{9};

  // The call that was made.
  Parcel open() {
    const Parcel call = a.call(kRelay).parcel;
    const DetourNews news = b.receive(kRelay, call);
    REQUIRE(a.receive(kRelay, news.reply.value_or(Posting{}).parcel).opened);
    return call;
  }

  const Bytes reading = Bytes(40, 'r');
  KeyPair a_keys = KeyPair::generate();
  KeyPair b_keys = KeyPair::generate();
  Detour a{a_keys, NodeId{2}, b_keys.public_key};
  Detour b{b_keys, NodeId{1}, a_keys.public_key};
};

TEST_CASE_FIXTURE(TwoDetours, "a relayed frame is hidden, and opens only whole, once and at the other end") {
  open();
  const Parcel sealed = a.wrap(reading).parcel;
  CHECK(std::ranges::search(sealed.data, Bytes(8, 'r')).empty());
  for (std::size_t place = 0; place < sealed.data.size(); ++place) {
    Parcel changed = sealed;
    changed.data[place] ^= 1;
    CHECK_FALSE(b.receive(kRelay, changed).frame);
    changed.data.resize(place);
    CHECK_FALSE(b.receive(kRelay, changed).frame);
  }
  CHECK_FALSE(a.receive(kRelay, sealed).frame);
  CHECK_FALSE(b.is_open());
  CHECK((b.receive(kRelay, sealed).frame == reading));
  CHECK_FALSE(b.receive(kRelay, sealed).frame);
  CHECK((a.receive(kRelay, b.wrap(reading).parcel).frame == reading));
}

TEST_CASE_FIXTURE(TwoDetours, "a call that is played again opens nothing") {
  const Parcel call = open();
  const Parcel sealed = a.wrap(reading).parcel;
  REQUIRE(b.receive(kRelay, sealed).opened);
  b.hang_up();
  REQUIRE(b.receive(kRelay, call).reply);
  CHECK_FALSE(b.receive(kRelay, sealed).frame);
  CHECK_FALSE(b.is_open());
}

TEST_CASE_FIXTURE(TwoDetours, "a tunnel needs the member's own key at both ends") {
  a_keys.secret_key = KeyPair::generate().secret_key;
  open();
  CHECK_FALSE(b.receive(kRelay, a.wrap(reading).parcel).frame);
}

TEST_CASE("a relay holds a bounded backlog, and one slow peer does not take all of it") {
  std::map<NodeId, std::uint64_t> held;
  std::vector<std::function<void()>> receipts;
  Relay relay([&](NodeId to, const Parcel& parcel, std::function<void()> on_settled) {
    held[to] += parcel.data.size();
    receipts.push_back(std::move(on_settled));
    return true;
  });
  const auto offer = [&](std::uint32_t to) {
    for (int parcel = 0; parcel < 200; ++parcel) relay.pass_on(NodeId{1}, {.peer = to, .data = Bytes(kMaxChunkBytes)});
  };
  for (const std::uint32_t to : {2U, 3U, 4U}) offer(to);
  CHECK(held[NodeId{2}] <= kMaxRelayBacklogAPeer + kMaxChunkBytes);
  CHECK(held[NodeId{3}] > kMaxRelayBacklogAPeer / 2);
  CHECK(held[NodeId{4}] == 0);
  for (const auto& settle : std::exchange(receipts, {})) settle();
  offer(4);
  CHECK(held[NodeId{4}] == held[NodeId{2}]);
}

TEST_CASE("a parcel that is cut short, too large or of an unknown kind is not read") {
  const Bytes whole = pack(Parcel{.peer = 1, .data = Bytes(100)});
  CHECK(decode_parcel(whole));
  CHECK_FALSE(decode_parcel(ByteView(whole).first(50)));
  CHECK_FALSE(decode_parcel(pack(Parcel{.data = Bytes(std::size_t{2} * kMaxFrameBytes)})));
  CHECK_FALSE(decode_parcel(pack(Parcel{.kind = ParcelKind{9}})));
}

}  // namespace
}  // namespace gridfold::net
