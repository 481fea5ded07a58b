// Drives the Link to one peer: carries its frames over whichever connection is the newest, and keeps its timer.
#pragma once

#include <memory>
#include <optional>

#include "agent/net/detour.hpp"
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
  std::unique_ptr<Listener> listener;  // Null on a node that only dials out.
  std::uint64_t billed_bytes = 0;
  std::shared_ptr<const void> dials = std::make_shared<char>();  // Each dial under way shares it, and so is counted.

  std::optional<NodeId> relay;                      // For new tunnels.
  std::function<bool(const Posting&)> post;         // False where that relay is not connected.
  std::function<void(NodeId, ByteView)> on_parcel;  // From a peer that is connected directly.
};

class Remote : public std::enable_shared_from_this<Remote> {
 public:
  Remote(Host& host, NodeId id);

  // Where to dial and what key to expect; nullopt for a node that is no member.
  void set_peer(std::optional<Peer> peer);

  void send(Lane lane, Message message, std::function<void()> on_settled);
  void cancel(Ticket ticket) { link_.cancel(ticket); }
  void probe(std::uint64_t max_bytes, std::function<void(std::uint64_t)> on_done);
  [[nodiscard]] bool check_address();

  void heard_from(const Caller& caller, const Frame& frame);
  void heard_through(NodeId relay, const Parcel& parcel);
  void caller_hung_up(int descriptor);

  [[nodiscard]] const Link& link() const { return link_; }
  [[nodiscard]] bool is_direct() const { return caller_ || (dialer_ && dialer_->is_up()); }
  [[nodiscard]] std::optional<DialFailure> dial_failure() const { return dial_failure_; }

 private:
  void receive(const Frame& frame, Route route);
  void poll_soon();
  void poll();
  void connect();
  [[nodiscard]] bool may_dial() const;
  void dial();
  void dial_succeeded();
  void dial_ended(DialFailure failure);
  void call_through_relay();
  void tunnel_opened();
  void use(Route route);
  void disconnect_if_no_way();
  void hang_up();
  void disconnect();
  [[nodiscard]] bool is_tunnelled() const { return detour_ && detour_->is_open(); }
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
  std::optional<DialFailure> dial_failure_;  // Of the latest dial.
  bool only_checking_ = false;               // The dialer is to close once it is up.
  std::optional<Caller> caller_;             // Set while frames leave by the peer's connection.
  Bytes newest_routing_id_;
  Bytes replaced_routing_id_;

  std::optional<Detour> detour_;  // Set with `peer_`. Never open beside a direct connection.
  Alarm relay_alarm_;
  bool may_call_ = false;  // This attempt to connect has yet to try the relay.
};

}  // namespace gridfold::net
