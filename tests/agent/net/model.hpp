// Links joined by a seeded model of a network, in made-up time. Node 0 talks to each of the others through one
// first-come queue each way, as on a real access link.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <random>
#include <vector>

#include "agent/net/link.hpp"

namespace gridfold::net::model {

using namespace std::chrono_literals;

struct Conditions {
  double rate = 1e6;  // Bytes a second, each way.
  Duration round_trip = 20ms;
  Duration busy = 0ms;  // A receiver is often held up for up to this long.
  double loss = 0;      // Of frames, which TCP never loses singly: the protocol must not depend on that.
  double breakage = 0;  // The chance that a frame ends its connection.
  std::size_t peers = 1;
  std::uint32_t seed = 1;
};

struct Heard {
  Instant at;
  std::optional<Message> message;  // Nullopt for `lost`.
};

class World {
 public:
  // One node's end of one link.
  struct End {
    std::size_t node = 0;
    std::optional<Link> link;
    std::vector<Heard> heard;
    Instant due = kNever;
    std::uint64_t frames_sent = 0;
    std::uint64_t dials = 0;
  };

  explicit World(const Conditions& initial) : conditions(initial), random_(initial.seed), nodes_(initial.peers + 1) {
    for (std::size_t peer = 1; peer <= conditions.peers; ++peer) {
      ends_.push_back({.node = 0});
      ends_.push_back({.node = peer});
      connections_.emplace_back();
    }
    for (std::size_t end = 0; end < ends_.size(); ++end) restart(end);
  }

  // Ends 0, 2, 4... are node 0's; `end ^ 1` is the other end of the same link.
  [[nodiscard]] End& at(std::size_t end) { return ends_[end]; }
  [[nodiscard]] Instant now() const { return now_; }
  [[nodiscard]] bool is_connected(std::size_t end) const { return connections_[end / 2].up; }

  void send(std::size_t end, Lane lane, Bytes bytes, std::function<void()> on_settled = {}, Ticket ticket = {}) {
    ends_[end].link->send(lane, {Topic{raw(lane)}, std::move(bytes), ticket}, std::move(on_settled));
    ends_[end].due = now_;
  }

  void probe(std::size_t end, std::uint64_t max_bytes, std::function<void(std::uint64_t)> on_done) {
    ends_[end].link->probe(now_, max_bytes, std::move(on_done));
    ends_[end].due = now_;
  }

  void restart(std::size_t end) {
    close(end);
    const NodeId peer{static_cast<std::uint32_t>(ends_[end ^ 1].node)};
    ends_[end].link.emplace(peer, nodes_[ends_[end].node].access, static_cast<std::uint32_t>(random_()));
  }

  // The present connection swallows everything from now on. New ones work.
  void swallow(std::size_t end) { connections_[end / 2].swallows = true; }

  bool run_until(const std::function<bool()>& done, Duration limit = 10min) {
    const Instant deadline = now_ + limit;
    while (!done()) {
      const auto soonest = std::ranges::min_element(ends_, {}, &End::due);
      const Instant event = events_.empty() ? kNever : events_.begin()->first;
      now_ = std::max(now_, std::min({soonest->due, event, deadline}));
      if (now_ == deadline) return false;
      if (event <= now_) {
        events_.extract(events_.begin()).mapped()();
      } else {
        poll(static_cast<std::size_t>(soonest - ends_.begin()));
      }
    }
    return true;
  }

  void run_for(Duration span) {
    run_until([] { return false; }, span);
  }

  Conditions conditions;
  bool reachable = true;

 private:
  struct Node {
    AccessLink access;
    Instant busy_until;
  };

  struct Connection {
    std::uint64_t number = 0;
    bool up = false;
    bool swallows = false;
  };

  bool chance(double share) { return std::uniform_real_distribution<>()(random_) < share; }

  // Each node's clock started at another time.
  [[nodiscard]] static Duration skew(std::size_t end) { return end % 2 == 0 ? 0h : 1000h; }

  void poll(std::size_t end) {
    const LinkEffects effects = ends_[end].link->poll(now_);
    ends_[end].due = effects.next_due;
    if (effects.hang_up) close(end);
    if (effects.dial) dial(end);
    for (const Bytes& frame : effects.frames) carry(end, frame);
    if (effects.lost) ends_[end].heard.push_back({now_, std::nullopt});
    for (const auto& callback : effects.callbacks) callback();
  }

  void dial(std::size_t end) {
    ++ends_[end].dials;
    events_.emplace(now_ + 4 * conditions.round_trip, [this, end] {
      Connection& connection = connections_[end / 2];
      if (!reachable) return disconnect(end);
      if (connection.up) return;
      connection = {.number = connection.number + 1, .up = true};
      for (const std::size_t side : {end, end ^ 1}) {
        ends_[side].link->connected(now_);
        ends_[side].due = now_;
      }
    });
  }

  void disconnect(std::size_t end) {
    ends_[end].link->disconnected(now_);
    ends_[end].due = now_;
  }

  void close(std::size_t end) {
    if (!std::exchange(connections_[end / 2].up, false)) return;
    disconnect(end);
    disconnect(end ^ 1);
  }

  void carry(std::size_t end, const Bytes& bytes) {
    ++ends_[end].frames_sent;
    if (chance(conditions.breakage)) close(end);
    const Connection& connection = connections_[end / 2];
    if (!connection.up || connection.swallows || chance(conditions.loss)) return;
    Instant& queue_ends = queue_ends_[end % 2];
    queue_ends = std::max(queue_ends, now_) + from_seconds(cost_of(bytes) / conditions.rate);
    const Instant arrives = queue_ends + conditions.round_trip / 2;
    Instant& busy_until = nodes_[ends_[end ^ 1].node].busy_until;
    if (arrives > busy_until + conditions.busy / 2 && chance(0.5)) {
      busy_until = arrives + from_seconds(std::uniform_real_distribution<>()(random_) * to_seconds(conditions.busy));
    }
    events_.emplace(std::max(arrives, busy_until), [this, end, bytes, number = connection.number] {
      if (connections_[end / 2].up && connections_[end / 2].number == number) receive(end ^ 1, bytes);
    });
  }

  void receive(std::size_t end, const Bytes& bytes) {
    Frame frame = decode(bytes).value_or(Frame{});
    frame.stamp += skew(end).count();
    if (frame.echo != 0) frame.echo -= skew(end ^ 1).count();
    Received received = ends_[end].link->receive(now_, frame);
    if (received.lost) ends_[end].heard.push_back({now_, std::nullopt});
    if (received.message) ends_[end].heard.push_back({now_, std::move(received.message)});
    ends_[end].due = now_;
  }

  std::mt19937 random_;
  Instant now_{1h};
  std::deque<Node> nodes_;
  std::deque<End> ends_;
  std::vector<Connection> connections_;
  std::array<Instant, 2> queue_ends_{};
  std::multimap<Instant, std::function<void()>> events_;
};

}  // namespace gridfold::net::model
