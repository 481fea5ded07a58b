// Real sockets on loopback, several networks on one loop.
#include "agent/net/network.hpp"

#include <algorithm>
#include <numeric>
#include <thread>

#include "schema/limits.hpp"
#include "tests/agent/net/live_nodes.hpp"

namespace gridfold::net::live {
namespace {

struct TwoNodes : LiveLoop {
  TwoNodes() {
    a.network->admit({b.peer()}, {});
    b.network->admit({a.peer()}, {});
  }

  Result<Bytes> ask(const Peer& host, const KeyPair& guest) {
    Result<Bytes> reply;
    bool done = false;
    const std::jthread asker([&] {
      reply = ask_as_guest(host, guest, Bytes{1, 2, 3}, "127.0.0.9", 60s);
      loop.post([&] { done = true; });
    });
    run_until([&] { return done; });
    return reply;
  }

  Node a{loop, 1};
  Node b{loop, 2};
};

TEST_CASE_FIXTURE(TwoNodes, "every lane delivers, also when both nodes dial at once") {
  Bytes large(kMaxMessageBytes);
  std::iota(large.begin(), large.end(), std::uint8_t{0});
  bool settled = false;
  a.network->send(b.id, Topic::jobs, Lane::bulk, large, [&] { settled = true; });
  a.send(b, {1}, Lane::lossy);
  a.send(b, {});
  b.send(a, {2});
  REQUIRE(run_until([&] { return settled && !a.heard.empty(); }));
  std::erase(b.heard, std::pair(a.id, Bytes{1}));  // The lossy one may go with a connection that is replaced.
  CHECK((b.heard == decltype(b.heard){{a.id, {}}, {a.id, large}}));
  CHECK((a.heard == decltype(a.heard){{b.id, {2}}}));
  CHECK(a.lost.empty());
  CHECK(a.network->last_heard(b.id).has_value());
  b.heard.clear();
  CHECK(run_until([&] {
    a.send(b, {1}, Lane::lossy);
    return !b.heard.empty();
  }));
}

TEST_CASE_FIXTURE(TwoNodes, "a peer may have a host name") {
  Peer named = b.peer();
  named.address.replace(0, named.address.find(':'), "localhost");
  a.network->admit({named}, {});
  a.send(b, {1});
  CHECK(run_until([&] { return b.heard.size() == 1; }));
}

TEST_CASE_FIXTURE(TwoNodes, "a probe measures the link within its budget") {
  bool probing = false;
  const auto note_end = [&](std::uint64_t spent) {
    CHECK(spent <= 500'000);
    probing = false;
  };
  // A probe that a stalled machine lets time out is repeated, as the coordinator would have it.
  CHECK(run_until([&] {
    const auto links = a.network->measurements();
    if (!probing && !links.empty() && links[0].rate) return true;
    if (!std::exchange(probing, true)) a.network->probe(b.id, 500'000, note_end);
    return false;
  }));
  CHECK(b.heard.empty());
}

TEST_CASE_FIXTURE(TwoNodes, "an unknown key gets nothing, until it is admitted") {
  b.network->admit({}, {});
  a.send(b, {7});
  run_for(200ms);
  CHECK(b.heard.empty());
  CHECK_FALSE(a.network->last_heard(b.id).has_value());
  b.network->admit({a.peer()}, {});
  CHECK(run_until([&] { return b.heard.size() == 1; }));
  CHECK(a.lost.empty());
}

TEST_CASE_FIXTURE(TwoNodes, "a node with another key at the peer's address gets nothing") {
  b.keys = KeyPair::generate();
  b.start();
  b.network->admit({a.peer()}, {});
  a.send(b, {7});
  run_for(200ms);
  CHECK(b.heard.empty());
}

TEST_CASE_FIXTURE(TwoNodes, "a failed dial says what is at the address") {
  DialFailure expected = DialFailure::unreachable;
  SUBCASE("nothing") { b.network.reset(); }
  SUBCASE("a node with another key") {
    b.keys = KeyPair::generate();
    b.start();
    expected = DialFailure::stranger;
  }
  SUBCASE("the peer, which does not know the caller") {
    b.network->admit({}, {});
    expected = DialFailure::refused;
  }
  a.send(b, {7});
  CHECK(run_until([&] { return a.network->dial_failure(b.id) == expected; }));
}

TEST_CASE_FIXTURE(TwoNodes, "a caller that is no longer admitted is hung up on") {
  a.send(b, {1});
  REQUIRE(run_until([&] { return !b.heard.empty(); }));
  b.network->admit({}, {});
  CHECK(run_until([&] { return a.network->dial_failure(b.id) == DialFailure::refused; }));
}

TEST_CASE_FIXTURE(TwoNodes, "a sender is known by its key, not by the id that it claims") {
  const Node impostor(loop, 1);
  impostor.network->admit({b.peer()}, {});
  b.network->admit({a.peer(), {NodeId{3}, impostor.keys.public_key, impostor.port.address}}, {});
  impostor.send(b, {7});
  REQUIRE(run_until([&] { return !b.heard.empty(); }));
  CHECK(b.heard[0].first == NodeId{3});
}

TEST_CASE_FIXTURE(TwoNodes, "a key that is no longer admitted is no longer heard") {
  SUBCASE("on its own connection") { a.send(b, {1}); }
  SUBCASE("on ours") { b.send(a, {1}); }
  REQUIRE(run_until([&] { return !a.network->measurements().empty() && !b.network->measurements().empty(); }));
  b.heard.clear();
  b.network->admit({}, {});
  a.send(b, {2});
  REQUIRE(run_until([&] { return !b.lost.empty(); }));
  run_for(200ms);
  CHECK(b.heard.empty());
  CHECK(b.lost == std::vector{a.id});
}

TEST_CASE_FIXTURE(TwoNodes, "a restart is noticed with nothing to send") {
  SUBCASE("by the node that dialled") { a.send(b, {1}); }
  SUBCASE("by the node that was dialled") { b.send(a, {1}); }
  REQUIRE(run_until([&] { return !a.network->measurements().empty() && !b.network->measurements().empty(); }));
  b.start();
  b.network->admit({a.peer()}, {});
  REQUIRE(run_until([&] { return !a.lost.empty(); }));
  b.heard.clear();
  a.send(b, {2});
  CHECK(run_until([&] { return b.heard.size() == 1; }));
  CHECK(a.lost.size() == 1);
}

TEST_CASE_FIXTURE(TwoNodes, "a guest is answered, and a stranger is told apart from a dead host") {
  const KeyPair guest = KeyPair::generate();
  a.network->admit({}, {guest.public_key});
  CHECK((test::must(ask(a.peer(), guest)) == Bytes{3, 2, 1}));
  CHECK(test::must_fail(ask(a.peer(), KeyPair::generate())).code == Errc::bad_input);
  CHECK_CONTAINS(test::must_fail(ask({.key = b.keys.public_key, .address = a.port.address}, guest)).message, "hung up");
  b.network.reset();
  CHECK(test::must_fail(ask(b.peer(), guest)).message == "cannot connect to " + b.port.address);
}

TEST_CASE_FIXTURE(TwoNodes, "a guest cannot speak as a member") {
  b.network->admit({}, {a.keys.public_key});
  a.send(b, {7});
  run_for(200ms);
  CHECK(b.heard.empty());
}

TEST_CASE_FIXTURE(TwoNodes, "a port in use is named") {
  const Error error = test::must_fail(Network::open(loop, {.keys = a.keys, .listen = a.port.address}, {}));
  CHECK_CONTAINS(error.message, a.port.address + ": the port is in use");
}

}  // namespace
}  // namespace gridfold::net::live
