#include "agent/net/link.hpp"

#include <algorithm>
#include <utility>

namespace gridfold::net {
namespace {

constexpr Duration kMinRedialWait = std::chrono::milliseconds(20);
constexpr int kRedialPatience = 8;       // The wait is this fraction of the outage so far.
constexpr int kReconnectRoundTrips = 6;  // A handshake, a question and its answer, and one to spare.

Instant after(Instant start, Duration span) { return start == kNever ? kNever : start + span; }

}  // namespace

void Link::send(Lane lane, Message message, std::function<void()> on_settled) {
  session_.send(lane, std::move(message), std::move(on_settled));
}

void Link::probe(Instant now, std::uint64_t max_bytes, std::function<void(std::uint64_t)> on_done) {
  session_.probe(now, max_bytes, std::move(on_done));
}

void Link::connected(Instant now, Route route) {
  session_.take_route(route);
  state_ = State::up;
  last_traffic_ = now;
  session_.connection_changed();
}

void Link::disconnected(Instant now) {
  if (state_ == State::down) return;
  const bool was_up = std::exchange(state_, State::down) == State::up;
  const bool was_idle = was_up && now - last_traffic_ > kIdleTimeout / 2 && !session_.in_mid_message();
  session_.connection_changed();
  state_due_ = now;
  if (was_idle) {
    // Nothing is left to lose, and a session kept through a restart of the peer would cost the next message.
    if (!session_.has_work()) session_.give_up();
    return;
  }
  seeks_peer_ |= was_up;
  if (!was_up) session_.drop_lossy();
  if (!was_up || failing_since_ != kNever) {
    state_due_ += std::clamp((now - std::min(failing_since_, now)) / kRedialPatience, kMinRedialWait, kMaxRedialWait);
  }
  failing_since_ = std::min(failing_since_, now);
}

Received Link::receive(Instant now, const Frame& frame) {
  if (frame.session == 0) return {};
  last_heard_ = last_traffic_ = now;
  failing_since_ = kNever;
  if (state_ == State::up) seeks_peer_ = false;
  Received received = session_.receive(now, frame);
  if (received.lost) waiting_since_ = kNever;
  return received;
}

void Link::give_up() {
  lost_ |= session_.give_up();
  seeks_peer_ = false;
  waiting_since_ = kNever;
}

LinkEffects Link::poll(Instant now) {
  LinkEffects effects;
  expire(now, effects);
  if (state_ == State::down && wants_connection() && now >= state_due_) {
    effects.dial = true;
    state_ = State::dialling;
    state_due_ = now + kDialTimeout;
  }
  if (state_ == State::up) effects.frames = session_.transmit(now);
  if (!effects.frames.empty()) last_traffic_ = now;
  effects.lost = std::exchange(lost_, false);
  effects.callbacks = session_.take_callbacks(now);

  const bool waits = wants_connection() || session_.unanswered_since() != kNever;
  waiting_since_ = waits ? std::min(waiting_since_, now) : kNever;
  effects.next_due = std::min({state_due(), silence_due(), give_up_due(), session_.next_due(now)});
  return effects;
}

void Link::expire(Instant now, LinkEffects& effects) {
  if (now >= give_up_due()) give_up();
  if (state_ == State::down) return;
  if (now >= silence_due()) {
    session_.connection_fell_silent();
  } else if (now < state_due()) {
    return;
  }
  effects.hang_up = true;
  disconnected(now);
}

bool Link::is_failing(Instant now) const {
  return now >= after(failing_since_, kSilenceTimeout + kReconnectRoundTrips * round_trip().value_or(Duration{}));
}

Instant Link::state_due() const {
  if (state_ == State::up) return session_.has_work() ? kNever : last_traffic_ + kIdleTimeout;
  return state_ == State::dialling || wants_connection() ? state_due_ : kNever;
}

Instant Link::silence_due() const {
  const Duration round_trip = std::min(session_.flight().latest_round_trip(), kSilenceTimeout);
  return after(session_.unanswered_since(), kSilenceTimeout + 4 * round_trip);
}

Instant Link::give_up_due() const { return after(std::max(waiting_since_, session_.last_progress()), kGiveUpAfter); }

}  // namespace gridfold::net
