// The state machine for one peer: a session, and when to dial, hang up and give up. It has no socket and no clock.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "agent/net/session.hpp"

namespace gridfold::net {

inline constexpr Duration kDialTimeout = std::chrono::seconds(10);    // A handshake takes four round trips.
inline constexpr Duration kMaxRedialWait = std::chrono::seconds(2);   // How late a peer's return can be noticed.
inline constexpr Duration kSilenceTimeout = std::chrono::seconds(3);  // Plus four round trips; then it redials.
inline constexpr Duration kGiveUpAfter = std::chrono::seconds(30);    // Without progress; then all queued is lost.
inline constexpr Duration kIdleTimeout = std::chrono::seconds(120);   // Then the connection is closed.

// To be carried out in this order.
struct LinkEffects {
  bool hang_up = false;  // Close the connection, or stop making it. `disconnected` is not expected.
  bool dial = false;     // Answer with `connected` or `disconnected`.
  std::vector<Bytes> frames;
  bool lost = false;
  Callbacks callbacks;
  Instant next_due = kNever;
};

// After any other call, and at `next_due`, call `poll`.
class Link {
 public:
  Link(NodeId peer, AccessLink& access, std::uint32_t seed) : session_(peer, access, seed) {}

  void send(Lane lane, Message message, std::function<void()> on_settled);
  void cancel(Ticket ticket) { session_.cancel(ticket); }
  void probe(Instant now, std::uint64_t max_bytes, std::function<void(std::uint64_t)> on_done);

  // Frames take a new connection from now on, whoever dialled it.
  void connected(Instant now, Route route = Route::direct);
  void disconnected(Instant now);
  [[nodiscard]] Received receive(Instant now, const Frame& frame);

  // The peer is no member any more.
  void give_up();

  [[nodiscard]] LinkEffects poll(Instant now);

  [[nodiscard]] bool is_up() const { return state_ == State::up; }
  // A connection in use was lost, and the peer has had time to be heard on another.
  [[nodiscard]] bool is_failing(Instant now) const;

  [[nodiscard]] Route route() const { return session_.route(); }  // Of the figures below.
  [[nodiscard]] std::optional<Duration> round_trip() const { return session_.flight().round_trip(); }
  [[nodiscard]] std::optional<BytesPerSecond> rate() const { return session_.flight().rate().measured(); }
  [[nodiscard]] std::optional<Duration> clock_ahead() const { return session_.flight().peer_clock_ahead(); }
  [[nodiscard]] std::optional<Instant> last_heard() const { return last_heard_; }

 private:
  enum class State : std::uint8_t { down, dialling, up };

  void expire(Instant now, LinkEffects& effects);
  [[nodiscard]] bool wants_connection() const { return seeks_peer_ || session_.has_work(); }
  [[nodiscard]] Instant state_due() const;
  [[nodiscard]] Instant silence_due() const;
  [[nodiscard]] Instant give_up_due() const;

  Session session_;
  State state_ = State::down;
  Instant state_due_;               // Down: the earliest next dial. Dialling: its timeout.
  Instant failing_since_ = kNever;  // The first of the failures since the peer was last heard.
  Instant waiting_since_ = kNever;  // Since when something has been wanted of the peer.
  Instant last_traffic_;
  std::optional<Instant> last_heard_;
  bool seeks_peer_ = false;  // A connection in use broke: find out whether the peer has restarted.
  bool lost_ = false;
};

}  // namespace gridfold::net
