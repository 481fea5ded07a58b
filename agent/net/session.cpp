#include "agent/net/session.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace gridfold::net {
namespace {

using namespace std::chrono_literals;

constexpr Duration kLossyPatience = 500ms;  // Lossy frames ask for a receipt once none has come by itself for so long.
constexpr Duration kCrowdMemory = 150ms;    // A transfer counts as under way for so long, plus a round trip.

// A lone small message does not count as a transfer.
bool is_part_of_transfer(const Frame& frame) {
  return frame.data.size() >= kMinChunkBytes &&
         (frame.cargo == Cargo::bulk || frame.data.size() != frame.message_bytes);
}

}  // namespace

Session::Session(NodeId peer, AccessLink& access, std::uint32_t seed)
    : peer_(peer), access_(access), random_(seed), id_(static_cast<std::uint32_t>(random_())) {}

void Session::send(Lane lane, Message message, std::function<void()> on_settled) {
  if (lane != Lane::lossy) {
    lanes_[lane == Lane::bulk].outbox.push(std::move(message), std::move(on_settled));
  } else if (message.bytes.size() <= kMaxChunkBytes) {
    if (lossy_.size() == kMaxWaitingLossy) lossy_.pop_front();
    lossy_.push_back(std::move(message));
  }
}

void Session::probe(Instant now, std::uint64_t max_bytes, std::function<void(std::uint64_t)> on_done) {
  if (probes_.empty()) flight_.rate().begin();
  probes_.emplace_back(now, max_bytes, std::move(on_done));
}

Received Session::receive(Instant now, const Frame& frame) {
  Received received{.lost = follow_peer(frame)};
  if (frame.peer_session != id_ && frame.peer_session != 0) {
    must_ask_ = true;  // It speaks to a session that is over: let it hear of the new one.
    return received;
  }
  peer_id_ = frame.session;
  stamp_to_echo_ = frame.stamp;
  heard_at_ = now;
  must_answer_ |= frame.asks;
  if (frame.peer_session == id_) take_receipt(now, frame);
  received.message = take_cargo(now, frame);
  return received;
}

// A peer with a new session has lost its streams. Ours go too, unless it shows that it has taken them up since;
// without that exception two nodes could restart each other for ever.
bool Session::follow_peer(const Frame& frame) {
  if (peer_id_ == 0 || frame.session == peer_id_) return false;
  if (frame.peer_session != id_) restart();
  for (Reliable& lane : lanes_) lane.inbox = {};
  return true;
}

void Session::restart() {
  for (Reliable& lane : lanes_) {
    lane.outbox.abandon(callbacks_);
    lane.inbox = {};
  }
  id_ = static_cast<std::uint32_t>(random_());
  peer_id_ = 0;
  stamp_to_echo_ = 0;
  flight_.forget_peer_clock();
  connection_changed();
}

bool Session::give_up() {
  const bool lost = peer_id_ != 0 || has_unsettled();
  restart();
  lossy_.clear();
  must_ask_ = must_answer_ = false;
  return lost;
}

void Session::take_route(Route route) {
  if (route == route_) return;
  access().up.leave(peer_);
  route_ = route;
  flight_ = Flight(route == Route::direct ? kMaxWindowBytes : kMaxRelayedWindowBytes);
}

void Session::connection_changed() {
  for (Reliable& lane : lanes_) lane.outbox.rewind();
  flight_.clear();
  access().up.leave(peer_);
  unanswered_since_ = lossy_unconfirmed_since_ = kNever;
  lossy_unconfirmed_bytes_ = 0;
  must_ask_ = true;
}

void Session::take_receipt(Instant now, const Frame& frame) {
  const Instant echo{Duration(frame.echo)};
  if (echo <= last_echo_ || echo > last_stamp_) return;
  last_echo_ = echo;
  unanswered_since_ = echo >= last_asked_ ? kNever : now;
  lossy_unconfirmed_since_ = kNever;
  lossy_unconfirmed_bytes_ = 0;

  if (!has_unsettled()) last_progress_ = now;
  for (Reliable& lane : lanes_) {
    const std::uint64_t received = lane.cargo == Cargo::bulk ? frame.bulk_received : frame.control_received;
    if (lane.outbox.acknowledge(received, callbacks_)) last_progress_ = now;
    if (echo >= lane.last_sent) lane.outbox.rewind();  // What it still lacks was lost on the way.
  }

  const Duration held = std::chrono::microseconds(frame.held_us);
  const std::uint32_t rivals = std::max<std::uint32_t>(frame.rivals, access().up.rivals(peer_, now));
  flight_.observe(now, {.sent = echo, .arrived = Duration(frame.stamp) - held, .held = held, .rivals = rivals});
  if (flight_.empty()) access().up.leave(peer_);
  if (probes_.empty()) return;
  if (frame.rivals > 0) {
    probes_.front().yield(now);
  } else if (flight_.empty()) {
    probes_.front().answered(now);
  }
}

std::optional<Message> Session::take_cargo(Instant now, const Frame& frame) {
  if (frame.cargo == Cargo::lossy) return Message{Topic{frame.topic}, frame.data};
  const bool is_filler = frame.cargo == Cargo::filler;
  if (is_filler || is_part_of_transfer(frame)) {
    rivals_to_tell_ = static_cast<std::uint16_t>(access().down.rivals(peer_, now));
    const Instant until = now + kCrowdMemory + flight_.latest_round_trip();
    if (!is_filler || rivals_to_tell_ == 0) access().down.enter(peer_, !is_filler, now, until);
  }
  const auto lane = std::ranges::find(lanes_, frame.cargo, &Reliable::cargo);
  return lane == lanes_.end() ? std::nullopt : lane->inbox.accept(frame);
}

std::vector<Bytes> Session::transmit(Instant now) {
  std::vector<Bytes> frames;
  transmit_lossy(now, frames);
  transmit_chunks(now, frames);
  transmit_filler(now, frames);
  if (must_ask_ || must_answer_) {
    frames.push_back(seal(now, {}));
    flight_.sent_other(cost_of(frames.back()));
  }
  return frames;
}

void Session::transmit_lossy(Instant now, std::vector<Bytes>& frames) {
  for (Message& message : std::exchange(lossy_, {})) {
    if (lossy_unconfirmed_bytes_ >= kMaxUnconfirmedLossyBytes) return;
    lossy_unconfirmed_since_ = std::min(lossy_unconfirmed_since_, now);
    must_ask_ |= now - lossy_unconfirmed_since_ > kLossyPatience || lossy_unconfirmed_bytes_ > kMaxChunkBytes / 4;
    Frame frame;
    frame.cargo = Cargo::lossy;
    frame.topic = raw(message.topic);
    frame.data = std::move(message.bytes);
    frames.push_back(seal(now, std::move(frame)));
    flight_.sent_other(cost_of(frames.back()));
    lossy_unconfirmed_bytes_ += cost_of(frames.back());
  }
}

void Session::transmit_chunks(Instant now, std::vector<Bytes>& frames) {
  if (!has_unsent()) return;
  flight_.resume(now, access().up.rivals(peer_, now));
  for (Reliable& lane : lanes_) {
    // Control has a chunk's worth of credit of its own, so it does not wait for bulk's receipts.
    const auto has_own_credit = [&] {
      return lane.cargo == Cargo::control && lane.outbox.unacknowledged_bytes() < flight_.chunk_bytes() &&
             !flight_.at_chunk_limit();
    };
    while (lane.outbox.has_unsent() && (has_own_credit() || flight_.admits(now))) {
      Frame frame;
      frame.cargo = lane.cargo;
      frame.asks = true;
      lane.outbox.cut(flight_.chunk_bytes(), frame);
      if (is_part_of_transfer(frame)) access().up.enter(peer_, true, now, kNever);
      frames.push_back(seal(now, std::move(frame)));
      lane.last_sent = last_stamp_;
      flight_.sent_chunk(last_stamp_, cost_of(frames.back()), has_unsent());
    }
  }
}

void Session::transmit_filler(Instant now, std::vector<Bytes>& frames) {
  if (probes_.empty() || has_unsent() || flight_.rate().steady()) return;
  Probe& probe = probes_.front();
  if (access().up.rivals(peer_, now) > 0) return probe.yield(now);
  while (const auto size = probe.next(now, flight_.chunk_bytes(), flight_.empty())) {
    flight_.resume(now, 0);
    if (!flight_.admits(now)) return;
    Frame frame;
    frame.cargo = Cargo::filler;
    frame.asks = true;
    frame.data.resize(*size);
    frames.push_back(seal(now, std::move(frame)));
    access().up.enter(peer_, false, now, kNever);
    probe.sent(cost_of(frames.back()));
    flight_.sent_chunk(last_stamp_, cost_of(frames.back()), *size > 0 && !probe.is_spent());
  }
}

Bytes Session::seal(Instant now, Frame frame) {
  last_stamp_ = std::max(now, last_stamp_ + 1ns);
  frame.session = id_;
  frame.peer_session = peer_id_;
  frame.stamp = last_stamp_.time_since_epoch().count();
  frame.asks |= std::exchange(must_ask_, false);
  if (frame.asks) {
    last_asked_ = last_stamp_;
    unanswered_since_ = std::min(unanswered_since_, now);
  }
  must_answer_ = false;
  const std::int64_t held_us = (now - heard_at_) / 1us;
  frame.echo = std::exchange(stamp_to_echo_, 0);
  if (frame.echo != 0) {
    frame.held_us =
        static_cast<std::uint32_t>(std::min<std::int64_t>(held_us, std::numeric_limits<std::uint32_t>::max()));
    frame.control_received = lanes_[0].inbox.received();
    frame.bulk_received = lanes_[1].inbox.received();
    frame.rivals = std::exchange(rivals_to_tell_, 0);
    if (frame.held_us != held_us) frame.echo = 0;  // Too old to be of use.
  }
  return encode(std::move(frame));
}

Callbacks Session::take_callbacks(Instant now) {
  while (!probes_.empty()) {
    Probe& probe = probes_.front();
    const bool has_enough = probe.is_spent() || flight_.rate().steady();
    if (!probe.is_late(now) && !(has_enough && (flight_.empty() || has_unsettled()))) break;
    flight_.rate().conclude();
    callbacks_.push_back(probe.finish());
    probes_.pop_front();
    if (!probes_.empty()) flight_.rate().begin();
  }
  return std::exchange(callbacks_, {});
}

bool Session::has_unsent() const { return lanes_[0].outbox.has_unsent() || lanes_[1].outbox.has_unsent(); }
bool Session::has_unsettled() const { return !lanes_[0].outbox.empty() || !lanes_[1].outbox.empty(); }
bool Session::in_mid_message() const { return lanes_[0].inbox.in_mid_message() || lanes_[1].inbox.in_mid_message(); }
bool Session::has_work() const { return has_unsettled() || !lossy_.empty() || !probes_.empty(); }

Instant Session::next_due(Instant now) const { return probes_.empty() ? kNever : probes_.front().next_due(now); }

}  // namespace gridfold::net
