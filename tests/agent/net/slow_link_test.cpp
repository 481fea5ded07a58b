// Real elections over real links, with one node behind a radio. All times are the model's.
#include "coordinator/election/codec.hpp"
#include "tests/agent/net/model.hpp"
#include "tests/support/support.hpp"

namespace gridfold::net::model {
namespace {

// The model's node 0 is node 1 here. Nodes 2 and 3 hear each other at once.
class RadioFleet : public World {
 public:
  static constexpr NodeId kRadio{1};

  RadioFleet(std::uint32_t seed, bool metered)
      : World({.rate = 6250, .round_trip = 200ms, .busy = 10ms, .peers = 2, .seed = seed}) {
    Record record{.voters = {NodeId{2}, NodeId{3}}};
    for (const std::uint32_t id : {1U, 2U, 3U}) record.members[NodeId{id}].metered = metered && id == 1;
    if (!metered) record.voters.insert(kRadio);
    for (const auto& [id, member] : record.members) {
      elections.try_emplace(id, id, election::Vote{}, record, now(), seed * 10 + raw(id));
    }
    live_for(20s);
  }

  void live_for(Duration span) {
    for (const Instant end = now() + span; now() < end; run_for(20ms)) {
      for (std::size_t link_end = 0; link_end < 4; ++link_end) take_heard(link_end);
      for (auto& [id, node] : elections) {
        if (now() >= node.next_tick()) carry_out(id, node.tick(now()));
      }
    }
  }

  [[nodiscard]] NodeId leader() const { return elections.at(NodeId{2}).leader().value_or(NodeId{}); }

  // As the coordinator judges it.
  [[nodiscard]] bool is_radio_link_alive() {
    const bool radio_leads = leader() == kRadio;
    const Link& link = *at(radio_leads ? 0 : end_at_radio(leader()) + 1).link;
    const Duration limit = elections.at(leader()).silence_limit(radio_leads ? NodeId{2} : kRadio);
    return now() < link.last_heard().value_or(Instant{}) + limit;
  }

  std::map<NodeId, election::Election> elections;

 private:
  static std::size_t end_at_radio(NodeId other) { return std::size_t{2} * (raw(other) - 2); }
  NodeId node_at(std::size_t end) { return NodeId{static_cast<std::uint32_t>(at(end).node + 1)}; }

  void take_heard(std::size_t end) {
    for (const Heard& heard : std::exchange(at(end).heard, {})) {
      if (!heard.message || raw(heard.message->topic) != raw(Lane::lossy)) continue;
      const election::Message message = test::must(election::decode_message(heard.message->bytes));
      carry_out(node_at(end), elections.at(node_at(end)).receive(now(), node_at(end ^ 1), message));
    }
  }

  void carry_out(NodeId from, const election::Effects& effects) {
    for (const auto& [to, message] : effects.send) {
      if (from != kRadio && to != kRadio) {
        carry_out(to, elections.at(to).receive(now(), from, message));
      } else {
        send(from == kRadio ? end_at_radio(to) : end_at_radio(from) + 1, Lane::lossy, election::encode(message));
      }
    }
  }
};

TEST_CASE("200 kB cross 50 kbit/s, either way, with no election and no node taken for down") {
  for (std::uint32_t seed = 1; seed <= 6; ++seed) {
    CAPTURE(seed);
    RadioFleet fleet(seed, /*metered=*/false);
    REQUIRE(fleet.leader() != NodeId{});
    const Term term = fleet.elections.at(fleet.leader()).vote().term;
    const Instant deadline = fleet.now() + 90s;
    bool arrived = false;
    fleet.send(seed % 2, Lane::bulk, Bytes(200'000), [&] { arrived = true; });
    while (!arrived && fleet.now() < deadline) {
      fleet.live_for(100ms);
      for (const auto& [id, node] : fleet.elections) REQUIRE((node.leader() && node.vote().term == term));
      REQUIRE(fleet.is_radio_link_alive());
    }
    CHECK(arrived);
  }
}

TEST_CASE("an idle metered member sends one frame a beat on one connection, and stays up") {
  RadioFleet fleet(1, /*metered=*/true);
  const auto frames = [&] { return fleet.at(0).frames_sent + fleet.at(2).frames_sent; };
  const std::uint64_t before = frames();
  for (Duration lived{}; lived < 8 * election::kMeteredBeatGap; lived += 1s) {
    fleet.live_for(1s);
    REQUIRE(fleet.is_radio_link_alive());
    REQUIRE(fleet.elections.at(RadioFleet::kRadio).leader() == fleet.leader());
  }
  CHECK(frames() == before + 8);
  CHECK(fleet.is_connected(0) != fleet.is_connected(2));
}

}  // namespace
}  // namespace gridfold::net::model
