// Nodes that cannot be dialled, with real sockets.
#include <numeric>

#include "tests/agent/net/live_nodes.hpp"

namespace gridfold::net::live {
namespace {

struct Relayed : LiveLoop {
  Relayed() {
    for (const Node* node : all()) admit_all(*node);
    use_relay(hub);
  }

  [[nodiscard]] std::array<const Node*, 4> all() const { return {&hub, &open, &a, &b}; }
  void admit_all(const Node& node) const { node.network->admit({hub.peer(), open.peer(), a.peer(), b.peer()}, {}); }

  // As the members of a cluster call their coordinator.
  void use_relay(Node& relay) {
    relay.heard.clear();
    std::size_t callers = 0;
    for (const Node* node : all()) {
      if (node == &relay || !node->network) continue;
      node->network->set_relay(relay.id);
      node->send(relay, {});
      ++callers;
    }
    REQUIRE(run_until([&] { return relay.heard.size() == callers; }));
    relay.heard.clear();
  }

  bool delivers(const Node& from, Node& to) {
    to.heard.clear();
    from.send(to, {7});
    return run_until([&] { return !to.heard.empty(); }) && to.heard == decltype(to.heard){{from.id, {7}}};
  }

  static bool measures(const Node& from, const Node& to) {
    return std::ranges::count(from.network->measurements(), to.id, &LinkMeasurement::peer) > 0;
  }

  Node hub{loop, 1};
  Node open{loop, 2};
  Node a{loop, 3, false};
  Node b{loop, 4, false};
};

Bytes counting(std::size_t size) {
  Bytes bytes(size);
  std::iota(bytes.begin(), bytes.end(), std::uint8_t{0});
  return bytes;
}

TEST_CASE_FIXTURE(Relayed, "two nodes that cannot be dialled talk through the relay, also when both call at once") {
  const Bytes large = counting(700'000);
  a.send(b, large, Lane::bulk);
  b.send(a, {2});
  REQUIRE(run_until([&] { return !a.heard.empty() && !b.heard.empty(); }));
  CHECK((b.heard == decltype(b.heard){{a.id, large}}));
  CHECK((a.heard == decltype(a.heard){{b.id, {2}}}));
  CHECK(hub.heard.empty());
  CHECK(hub.network->billed_bytes() > 2 * large.size());
  CHECK_FALSE(measures(a, b));
}

TEST_CASE_FIXTURE(Relayed, "a node that is called through the relay dials back") {
  CHECK(delivers(open, a));
  CHECK(run_until([&] { return measures(open, a); }));
  hub.network.reset();
  CHECK(delivers(open, a));
}

TEST_CASE_FIXTURE(Relayed, "a node that is not at its address is reached all the same, and the address is doubted") {
  Peer mistaken = b.peer();
  mistaken.address = b.port.address;
  for (const Node* node : {&a, &hub}) node->network->admit({hub.peer(), a.peer(), mistaken}, {});
  CHECK(delivers(a, b));
  REQUIRE(hub.network->check_address(b.id));
  CHECK(run_until([&] { return hub.network->dial_failure(b.id) == DialFailure::unreachable; }));
  CHECK(delivers(hub, b));
}

TEST_CASE_FIXTURE(Relayed, "a transfer goes on through another relay when its own is lost") {
  const Bytes large = counting(2'000'000);
  a.send(b, {1});
  REQUIRE(run_until([&] { return !b.heard.empty(); }));
  b.heard.clear();
  a.send(b, large, Lane::bulk);
  loop.post([&] { hub.network.reset(); });
  REQUIRE(run_until([&] { return !hub.network; }));
  use_relay(open);
  REQUIRE(run_until([&] { return !b.heard.empty(); }));
  CHECK((b.heard == decltype(b.heard){{a.id, large}}));
  CHECK(a.lost.size() == static_cast<std::size_t>(std::ranges::count(a.lost, hub.id)));
}

TEST_CASE_FIXTURE(Relayed, "a restart behind the relay is reported, and messages flow again") {
  REQUIRE(delivers(a, b));
  REQUIRE(delivers(b, a));  // So that a knows the session which is about to end.
  b.start();
  admit_all(b);
  b.send(hub, {});
  a.send(b, {1});
  REQUIRE(run_until([&] { return std::ranges::count(a.lost, b.id) > 0; }));
  CHECK(delivers(a, b));
}

TEST_CASE_FIXTURE(Relayed, "a node that is no longer admitted is cut off in its tunnels too") {
  REQUIRE(delivers(a, b));
  SUBCASE("by the addressee") { b.network->admit({hub.peer()}, {}); }
  SUBCASE("by the relay") { hub.network->admit({b.peer()}, {}); }
  b.heard.clear();
  a.send(b, {1});
  run_for(200ms);
  CHECK(b.heard.empty());
}

}  // namespace
}  // namespace gridfold::net::live
