// Networks with real sockets on loopback, all on one loop.
#pragma once

#include <arpa/inet.h>
#include <unistd.h>

#include <algorithm>

#include "agent/net/network.hpp"
#include "tests/support/support.hpp"

namespace gridfold::net::live {

using namespace std::chrono_literals;

// A socket that is bound but does not listen keeps its port from others, yet lets a listener share it.
class ReservedPort {
 public:
  ReservedPort() : descriptor_(socket(AF_INET, SOCK_STREAM, 0)) {
    const int yes = 1;
    setsockopt(descriptor_, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    sockaddr_in bound{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof bound;
    REQUIRE(bind(descriptor_, reinterpret_cast<sockaddr*>(&bound), size) == 0);
    getsockname(descriptor_, reinterpret_cast<sockaddr*>(&bound), &size);
    address = fmt::format("127.0.0.1:{}", ntohs(bound.sin_port));
  }
  ~ReservedPort() { close(descriptor_); }

  std::string address;

 private:
  int descriptor_;
};

struct Node {
  Node(EventLoop& event_loop, std::uint32_t number, bool has_port = true)
      : loop(event_loop), id{number}, listens(has_port) {
    start();
  }

  void start() {
    network.reset();
    network = test::must(Network::open(
        loop, {.self = id, .keys = keys, .listen = peer().address},
        {.on_message = [this](NodeId from, Topic, Bytes message) { heard.emplace_back(from, std::move(message)); },
         .on_lost = [this](NodeId peer) { lost.push_back(peer); },
         .on_guest =
             [](const PublicKey&, Bytes request, const std::function<void(Bytes)>& reply) {
               std::ranges::reverse(request);
               reply(request);
             }}));
  }

  [[nodiscard]] Peer peer() const { return {id, keys.public_key, listens ? port.address : ""}; }
  void send(const Node& to, Bytes message, Lane lane = Lane::control) const {
    network->send(to.id, Topic::jobs, lane, std::move(message), {});
  }

  EventLoop& loop;
  NodeId id;
  bool listens;
  KeyPair keys = KeyPair::generate();
  ReservedPort port;
  std::vector<std::pair<NodeId, Bytes>> heard;
  std::vector<NodeId> lost;
  std::unique_ptr<Network> network;
};

struct LiveLoop {
  bool run_until(const std::function<bool()>& done, Duration limit = 120s) {
    const Instant end = EventLoop::now() + limit;
    Alarm check(loop, [&] { done() || EventLoop::now() > end ? loop.stop() : check.set(EventLoop::now() + 1ms); });
    check.set(EventLoop::now());
    loop.run();
    return done();
  }

  void run_for(Duration span) {
    run_until([] { return false; }, span);
  }

  EventLoop loop;
};

}  // namespace gridfold::net::live
