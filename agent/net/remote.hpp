// Drives the Link to one peer: carries its frames over whichever connection is the newest, and keeps its timer.
#pragma once

#include <memory>
#include <optional>

#include "agent/net/dialer.hpp"
#include "agent/net/link.hpp"
#include "agent/net/listener.hpp"

namespace gridfold::net {

// What all of a node's remotes share.
struct Host {
  EventLoop& loop;
  NetworkOptions options;
  NetworkEvents events;
  AccessLink access;
  zmq::context_t context;
  std::unique_ptr<Listener> listener;
};

class Remote : public std::enable_shared_from_this<Remote> {
 public:
  Remote(Host& host, NodeId id);

  // Where to dial and what key to expect; nullopt for a node that is no member.
  void set_peer(std::optional<Peer> peer);

  void send(Lane lane, Message message, std::function<void()> on_settled);
  void cancel(Ticket ticket) { link_.cancel(ticket); }
  void probe(std::uint64_t max_bytes, std::function<void(std::uint64_t)> on_done);

  void heard_from(const Caller& caller, const Frame& frame);
  void caller_hung_up(int descriptor);

  [[nodiscard]] const Link& link() const { return link_; }

 private:
  void receive(const Frame& frame);
  void poll_soon();
  void poll();
  void dial();
  void dial_succeeded();
  void dial_ended();
  void hang_up();
  void disconnect();
  [[nodiscard]] bool transmit(const Bytes& frame);

  Host& host_;
  NodeId id_;
  std::optional<Peer> peer_;
  Link link_;
  Alarm alarm_;
  Instant alarm_due_ = kNever;
  bool poll_is_posted_ = false;

  // When both nodes dial at once, each sends on the other's connection, so a dialer may be open only to receive.
  std::optional<Dialer> dialer_;
  std::optional<Caller> caller_;  // Set while frames leave by the peer's connection.
  Bytes newest_routing_id_;
  Bytes replaced_routing_id_;
};

}  // namespace gridfold::net
