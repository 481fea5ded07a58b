#include "agent/net/remote.hpp"

#include <sodium.h>

#include <algorithm>
#include <utility>

namespace gridfold::net {

Remote::Remote(Host& host, NodeId id)
    : host_(host), id_(id), link_(id, host.access, randombytes_random()), alarm_(host.loop, [this] {
        alarm_due_ = kNever;
        poll_soon();  // After the sockets: if this thread was held up, the awaited answer may lie there.
      }) {}

void Remote::set_peer(std::optional<Peer> peer) {
  const std::optional<Peer> old = std::exchange(peer_, std::move(peer));
  if (!old) return;
  const bool same_key = peer_ && peer_->key == old->key;
  if (same_key && peer_->address == old->address) return;
  disconnect();
  if (!same_key) link_.give_up();
}

void Remote::send(Lane lane, Message message, std::function<void()> on_settled) {
  link_.send(lane, std::move(message), std::move(on_settled));
  poll_soon();
}

void Remote::probe(std::uint64_t max_bytes, std::function<void(std::uint64_t)> on_done) {
  link_.probe(EventLoop::now(), max_bytes, std::move(on_done));
  poll_soon();
}

// A peer dials only when it has no connection that works, so its newest is the one to use.
void Remote::heard_from(const Caller& caller, const Frame& frame) {
  if (caller.routing_id == replaced_routing_id_) return;
  if (caller.routing_id != newest_routing_id_) {
    replaced_routing_id_ = std::exchange(newest_routing_id_, caller.routing_id);
    caller_ = caller;
    if (dialer_ && !dialer_->is_up()) dialer_.reset();
    link_.connected(EventLoop::now());
  }
  receive(frame);
}

void Remote::caller_hung_up(int descriptor) {
  if (!caller_ || caller_->descriptor != descriptor) return;
  replaced_routing_id_ = caller_->routing_id;  // Its last frames may still be waiting to be read.
  disconnect();
}

void Remote::receive(const Frame& frame) {
  Received received = link_.receive(EventLoop::now(), frame);
  if (received.lost) host_.events.on_lost(id_);
  if (received.message) host_.events.on_message(id_, received.message->topic, std::move(received.message->bytes));
  poll_soon();
}

// Posted, so that a reply carries the receipt for its request, and no callback runs inside its caller.
void Remote::poll_soon() {
  if (std::exchange(poll_is_posted_, true)) return;
  host_.loop.post([weak = weak_from_this()] {
    if (const auto remote = weak.lock()) remote->poll();
  });
}

void Remote::poll() {
  poll_is_posted_ = false;
  const LinkEffects effects = link_.poll(EventLoop::now());
  if (effects.hang_up) hang_up();
  if (effects.dial) dial();
  if (!std::ranges::all_of(effects.frames, [this](const Bytes& frame) { return transmit(frame); })) disconnect();

  // An alarm that rings early is cheaper than one set anew for every frame.
  if (effects.next_due < alarm_due_ || effects.next_due == kNever) alarm_.set(alarm_due_ = effects.next_due);
  if (effects.lost) host_.events.on_lost(id_);
  for (const auto& callback : effects.callbacks) callback();
}

void Remote::dial() {
  if (!peer_) return disconnect();
  try {
    dialer_.emplace(host_.loop, host_.context,
                    DialOptions{*peer_, host_.options.keys, host_.options.dial_from, kMaxFrameBytes},
                    DialerEvents{
                        .on_up = [this] { dial_succeeded(); },
                        .on_frame =
                            [this](ByteView bytes) {
                              if (const auto frame = decode(bytes)) receive(*frame);
                            },
                        .on_down = [this](DialFailure) { dial_ended(); },
                    });
  } catch (const zmq::error_t&) {
    disconnect();
  }
}

void Remote::dial_succeeded() {
  link_.connected(EventLoop::now());
  poll_soon();
}

void Remote::dial_ended() {
  dialer_.reset();
  if (!caller_) disconnect();
}

void Remote::hang_up() {
  dialer_.reset();
  caller_.reset();
  newest_routing_id_.clear();  // If the peer goes on using that connection, it works after all.
}

void Remote::disconnect() {
  hang_up();
  link_.disconnected(EventLoop::now());
  poll_soon();
}

bool Remote::transmit(const Bytes& frame) {
  if (caller_) return host_.listener->send(*caller_, frame);
  return dialer_ && dialer_->send(frame);
}

}  // namespace gridfold::net
