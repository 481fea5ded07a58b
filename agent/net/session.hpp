// What two nodes say to each other while a connection lasts, and what they remember for the next one.
#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <optional>
#include <random>
#include <vector>

#include "agent/net/crowd.hpp"
#include "agent/net/flight.hpp"
#include "agent/net/probe.hpp"
#include "agent/net/stream.hpp"

namespace gridfold::net {

inline constexpr std::size_t kMaxWaitingLossy = 16;  // While a connection is being made; the oldest is dropped.
inline constexpr std::uint32_t kMaxUnconfirmedLossyBytes = 2 * kMaxChunkBytes;  // Later ones are dropped.

enum class Route : std::uint8_t { direct, relayed };

struct Received {
  bool lost = false;  // The peer has started afresh. Report this before `message`.
  std::optional<Message> message;
};

class Session {
 public:
  // `access` is shared by all of a node's sessions, and outlives them.
  Session(NodeId peer, AccessLink& access, std::uint32_t seed);

  void send(Lane lane, Message message, std::function<void()> on_settled);
  void cancel(Ticket ticket) { lanes_[1].outbox.cancel(ticket); }
  void probe(Instant now, std::uint64_t max_bytes, std::function<void(std::uint64_t)> on_done);
  [[nodiscard]] Received receive(Instant now, const Frame& frame);

  // The frames to send now, on a connection that is up.
  [[nodiscard]] std::vector<Bytes> transmit(Instant now);
  // The callbacks that are due, whether or not there is a connection.
  [[nodiscard]] Callbacks take_callbacks(Instant now);

  // What was measured on the other route is forgotten.
  void take_route(Route route);
  [[nodiscard]] Route route() const { return route_; }

  // Frames sent so far may never arrive.
  void connection_changed();
  void connection_fell_silent() { flight_.distrust(); }
  void drop_lossy() { lossy_.clear(); }
  // Drops all that is queued either way. True unless nothing can have been lost.
  bool give_up();

  [[nodiscard]] bool has_work() const;
  [[nodiscard]] bool in_mid_message() const;
  // Since when a receipt is owed and none has come, or kNever.
  [[nodiscard]] Instant unanswered_since() const { return unanswered_since_; }
  // When a receipt last told of progress.
  [[nodiscard]] Instant last_progress() const { return last_progress_; }
  [[nodiscard]] Instant next_due(Instant now) const;
  [[nodiscard]] const Flight& flight() const { return flight_; }

 private:
  struct Reliable {
    Cargo cargo{};
    Outbox outbox;
    Inbox inbox;
    Instant last_sent;
  };

  // A relayed frame is counted on the node's link by the session that carries it there.
  [[nodiscard]] AccessLink& access() { return route_ == Route::direct ? access_ : unshared_; }
  [[nodiscard]] bool follow_peer(const Frame& frame);
  void restart();
  void take_receipt(Instant now, const Frame& frame);
  [[nodiscard]] std::optional<Message> take_cargo(Instant now, const Frame& frame);

  void transmit_lossy(Instant now, std::vector<Bytes>& frames);
  void transmit_chunks(Instant now, std::vector<Bytes>& frames);
  void transmit_filler(Instant now, std::vector<Bytes>& frames);
  [[nodiscard]] Bytes seal(Instant now, Frame frame);
  [[nodiscard]] bool has_unsent() const;
  [[nodiscard]] bool has_unsettled() const;

  NodeId peer_;
  AccessLink& access_;
  AccessLink unshared_;
  Route route_ = Route::direct;
  std::minstd_rand random_;
  std::uint32_t id_;
  std::uint32_t peer_id_ = 0;

  std::array<Reliable, 2> lanes_{{{.cargo = Cargo::control}, {.cargo = Cargo::bulk}}};
  std::list<Message> lossy_;
  std::list<Probe> probes_;  // The first is under way.
  Callbacks callbacks_;
  Flight flight_;

  // Receipts that this node wants.
  Instant last_stamp_;
  Instant last_asked_;
  Instant last_echo_;
  Instant last_progress_;
  Instant unanswered_since_ = kNever;
  Instant lossy_unconfirmed_since_ = kNever;
  std::uint32_t lossy_unconfirmed_bytes_ = 0;
  bool must_ask_ = false;

  // The receipt that it owes.
  std::int64_t stamp_to_echo_ = 0;
  Instant heard_at_;
  bool must_answer_ = false;
  std::uint16_t rivals_to_tell_ = 0;
};

}  // namespace gridfold::net
