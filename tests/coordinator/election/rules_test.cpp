// Single rules, message by message, and the codec.
#include "coordinator/election/codec.hpp"
#include "schema/election_generated.h"
#include "schema/wire.hpp"
#include "tests/support/support.hpp"

namespace gridfold::election {
namespace {

using namespace std::chrono_literals;

constexpr NodeId kA{1};
constexpr NodeId kB{2};
constexpr NodeId kC{3};
constexpr Instant kStart{1h};
constexpr Instant kLater = kStart + 2s;  // A voter that has heard nobody canvasses by now.

RecordStamp stamp(std::uint64_t term, std::uint64_t version) { return {Term{term}, version}; }

Record three_voters(RecordStamp at) {
  return {.stamp = at, .members = {{kA, {"a"}}, {kB, {"b"}}, {kC, {"c"}}}, .voters = {kA, kB, kC}};
}

// The last message with such a body.
template <class Kind>
Message sent(const Effects& effects) {
  Message last;
  bool found = false;
  for (const Envelope& envelope : effects.send) {
    if (!std::holds_alternative<Kind>(envelope.message.body)) continue;
    last = envelope.message;
    found = true;
  }
  REQUIRE(found);
  return last;
}

bool is_granted(const Effects& effects) { return std::get<Ballot>(sent<Ballot>(effects).body).granted; }

// Has A win B's vote.
void elect(Election& a, Election& b) {
  Effects effects = a.tick(kLater);
  while (!a.leads()) effects = a.receive(kLater, kB, sent<Ballot>(b.receive(kLater, kA, sent<Canvass>(effects))));
}

TEST_CASE("an earlier term's change is not committed by counting its copies") {
  Election a(kA, {Term{3}}, three_voters(stamp(2, 5)), kStart, 1);
  Election b(kB, {Term{3}}, three_voters(stamp(2, 5)), kStart, 2);
  elect(a, b);
  // A and B, a majority, hold (2, 5). Yet C may hold (3, 5), and B would still vote for it.
  const Effects answer = b.receive(kLater, kA, sent<Beat>(a.tick(a.next_tick())));
  std::ignore = a.receive(kLater + 1s, kB, sent<Ack>(answer));
  CHECK(a.committed() == RecordStamp{});

  const Message update = sent<Update>(a.receive(kLater + 1s, kB, sent<Fetch>(answer)));
  std::ignore = a.receive(kLater + 1s, kB, sent<Ack>(b.receive(kLater + 1s, kA, update)));
  CHECK(a.committed() == stamp(4, 6));
}

TEST_CASE("a change that fails the consistency check is not acknowledged") {
  const Record diverged = three_voters(stamp(1, 5));
  Election b(kB, {Term{3}}, diverged, kStart, 1);
  const Change change{.put = {.stamp = stamp(3, 6), .tables = {{"t", {}}}}};
  const Effects effects = b.receive(kStart, kA, {Term{3}, stamp(3, 6), Update{stamp(2, 5), {change}}});
  CHECK(b.record() == diverged);
  for (const Envelope& envelope : effects.send) CHECK(envelope.message.held == diverged.stamp);
  CHECK(sent<Ack>(b.receive(kStart, kA, {Term{3}, stamp(3, 6), Beat{}})).held == diverged.stamp);
}

TEST_CASE("a refused pre-vote does not hide the higher term") {
  // A has the newer record and B the higher term, so neither can win until A learns that term.
  Election a(kA, {Term{2}}, three_voters(stamp(2, 5)), kStart, 1);
  Election b(kB, {Term{7}}, three_voters(stamp(1, 4)), kStart, 2);
  const Effects refusal = b.receive(kStart, kA, sent<Canvass>(a.tick(kLater)));
  CHECK_FALSE(is_granted(refusal));
  CHECK(a.receive(kLater, kB, sent<Ballot>(refusal)).store);
  CHECK(a.vote().term == Term{7});
  CHECK(is_granted(b.receive(kLater, kA, sent<Canvass>(a.tick(kLater + 1s)))));
}

TEST_CASE("a voter votes once a term, across a restart, and never for an older record") {
  const Record record = three_voters(stamp(1, 4));
  Election b(kB, {Term{1}}, record, kStart, 1);
  CHECK_FALSE(is_granted(b.receive(kStart, kC, {Term{2}, stamp(1, 3), Canvass{}})));
  const Effects vote = b.receive(kStart, kA, {Term{2}, record.stamp, Canvass{}});
  CHECK(is_granted(vote));
  CHECK(vote.store);
  Election restarted(kB, b.vote(), record, kStart, 1);
  CHECK_FALSE(is_granted(restarted.receive(kStart, kC, {Term{2}, record.stamp, Canvass{}})));
}

TEST_CASE("a leader adds no voter until its own term and the last promotion are committed") {
  Record record = three_voters(stamp(1, 4));
  const NodeId d{4};
  const NodeId e{5};
  record.members.insert({{d, {"d"}}, {e, {"e"}}});
  Election a(kA, {Term{1}}, record, kStart, 1);
  Election b(kB, {Term{1}}, record, kStart, 2);
  elect(a, b);
  const auto voters_after_acks = [&](std::initializer_list<NodeId> senders) {
    const Message ack{a.vote().term, a.record().stamp, Ack{}};
    for (const NodeId from : senders) std::ignore = a.receive(kLater, from, ack);
    return a.record().voters.size();
  };
  CHECK(voters_after_acks({d, e}) == 3);
  CHECK(voters_after_acks({kB}) == 4);
  CHECK(voters_after_acks({e, kB}) == 4);
  CHECK_FALSE(a.is_settled_voter(d));
  CHECK(voters_after_acks({d}) == 5);
  CHECK(a.is_settled_voter(d));
}

Record full_record() {
  Record record = three_voters(stamp(2, 9));
  record.cluster = ClusterId{77};
  record.members[kB] = {"b", {1, 2, 3}, "host:1"};
  record.invitations[{9}] = {WallTime(5'000'000'000s), kB};
  record.tables["t"] = {4, 5};
  return record;
}

TEST_CASE("messages survive the wire, and damaged ones harm no node") {
  const Body bodies[] = {Beat{kStart, 3s},
                         Ack{},
                         Ack{Instant{}},
                         Canvass{kStart, true},
                         Ballot{{kStart, false}, true},
                         Seek{},
                         Fetch{},
                         Update{{}, {{full_record()}}},
                         Update{stamp(1, 4), {{full_record(), {{7}}}}}};
  std::mt19937 random(1);
  for (const Body& body : bodies) {
    const Message message{Term{2}, stamp(2, 9), body};
    CHECK(test::must(decode_message(encode(message))) == message);
    for (int round = 0; round < 200; ++round) {
      Bytes bytes = encode(message);
      bytes[random() % bytes.size()] = static_cast<std::uint8_t>(random());
      const auto damaged = decode_message(bytes);
      if (!damaged) continue;
      Election b(kB, {Term{1}}, three_voters(stamp(1, 4)), kStart, 1);
      std::ignore = b.receive(kStart, kA, *damaged);
      std::ignore = b.tick(b.next_tick());
      CHECK(b.record().members.contains(kB));
    }
  }
}

TEST_CASE("stored state survives, and a later format is refused") {
  const MemberState state{kB, {Term{3}, kA}, full_record()};
  CHECK(test::must(decode_state(encode_state(state.self, state.vote, state.record))) == state);
  CHECK(test::must_fail(decode_state(encode_state(NodeId{9}, state.vote, state.record))).code == Errc::corrupt);
  wire::MemberStateT later;
  later.format = 2;
  CHECK_CONTAINS(test::must_fail(decode_state(pack(later))).message, "upgrade gridfold");
}

}  // namespace
}  // namespace gridfold::election
