#include "agent/net/remote.hpp"

#include <sodium.h>

#include <algorithm>
#include <utility>

namespace gridfold::net {
namespace {

constexpr Duration kDirectHeadStart = std::chrono::seconds(1);  // A dial that takes longer races with the relay.
constexpr long kMaxDialsAtOnce = 128;  // Each takes some 100 kB. A further one counts as failed.

}  // namespace

Remote::Remote(Host& host, NodeId id)
    : host_(host),
      id_(id),
      link_(id, host.access, randombytes_random()),
      alarm_(host.loop,
             [this] {
               alarm_due_ = kNever;
               poll_soon();  // After the sockets: if this thread was held up, the awaited answer may lie there.
             }),
      relay_alarm_(host.loop, [this] { call_through_relay(); }) {}

void Remote::set_peer(std::optional<Peer> peer) {
  const std::optional<Peer> old = std::exchange(peer_, std::move(peer));
  const bool same_key = old && peer_ && peer_->key == old->key;
  if (same_key && peer_->address == old->address) return;
  dial_failure_.reset();
  if (same_key) {
    // The peer's own connection shows where it is now, and it may be the only way there.
    if (caller_ || is_tunnelled()) return;
    return disconnect();
  }
  detour_.reset();
  if (peer_) detour_.emplace(host_.options.keys, id_, peer_->key);
  if (!old) return;
  if (caller_) host_.listener->cut(*caller_);
  disconnect();
  link_.give_up();
}

void Remote::send(Lane lane, Message message, std::function<void()> on_settled) {
  link_.send(lane, std::move(message), std::move(on_settled));
  poll_soon();
}

void Remote::probe(std::uint64_t max_bytes, std::function<void(std::uint64_t)> on_done) {
  link_.probe(EventLoop::now(), max_bytes, std::move(on_done));
  poll_soon();
}

bool Remote::check_address() {
  if (dialer_ || !link_.is_up()) return true;
  if (host_.dials.use_count() > kMaxDialsAtOnce / 2) return false;
  dial_failure_.reset();
  dial();
  only_checking_ = true;
  return true;
}

// A peer dials only when it has no connection that works, so its newest is the one to use.
void Remote::heard_from(const Caller& caller, const Frame& frame) {
  if (caller.routing_id == replaced_routing_id_) return;
  if (caller.routing_id != newest_routing_id_) {
    replaced_routing_id_ = std::exchange(newest_routing_id_, caller.routing_id);
    caller_ = caller;
    if (dialer_ && !dialer_->is_up()) dialer_.reset();
    use(Route::direct);
  }
  receive(frame, Route::direct);
}

void Remote::heard_through(NodeId relay, const Parcel& parcel) {
  if (!detour_) return;
  const DetourNews news = detour_->receive(relay, parcel);
  if (news.reply) host_.post(*news.reply);
  if (news.opened) tunnel_opened();
  if (news.closed) link_.is_up() ? disconnect() : disconnect_if_no_way();
  if (const auto frame = news.frame ? decode(*news.frame) : std::nullopt) receive(*frame, Route::relayed);
}

void Remote::caller_hung_up(int descriptor) {
  if (!caller_ || caller_->descriptor != descriptor) return;
  replaced_routing_id_ = caller_->routing_id;  // Its last frames may still be waiting to be read.
  disconnect();
}

void Remote::receive(const Frame& frame, Route route) {
  Received received = link_.receive(EventLoop::now(), frame);
  poll_soon();
  if (received.lost) host_.events.on_lost(id_);
  if (!received.message) return;
  if (received.message->topic != Topic::relay) {
    host_.events.on_message(id_, received.message->topic, std::move(received.message->bytes));
  } else if (route == Route::direct) {
    host_.on_parcel(id_, received.message->bytes);
  }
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
  if (effects.dial) connect();
  if (!std::ranges::all_of(effects.frames, [this](const Bytes& frame) { return transmit(frame); })) disconnect();

  // An alarm that rings early is cheaper than one set anew for every frame.
  if (effects.next_due < alarm_due_ || effects.next_due == kNever) alarm_.set(alarm_due_ = effects.next_due);
  if (effects.lost) host_.events.on_lost(id_);
  for (const auto& callback : effects.callbacks) callback();
}

void Remote::connect() {
  may_call_ = true;
  dial();
  if (dialer_ && !dial_failure_) return relay_alarm_.set(EventLoop::now() + kDirectHeadStart);
  call_through_relay();
}

// Peers that seem to be dead leave half to the others.
bool Remote::may_dial() const { return host_.dials.use_count() <= kMaxDialsAtOnce / (dial_failure_ ? 2 : 1); }

void Remote::dial() {
  only_checking_ = false;
  if (!peer_ || peer_->address.empty() || !may_dial()) return;
  const auto on_frame = [this](ByteView bytes) {
    host_.billed_bytes += billed_for(bytes.size());
    if (const auto frame = decode(bytes)) receive(*frame, Route::direct);
  };
  host_.billed_bytes += kBilledForDial;
  try {
    dialer_.emplace(host_.loop, host_.context,
                    DialOptions{*peer_, host_.options.keys, host_.options.dial_from, kMaxFrameBytes, host_.dials},
                    DialerEvents{.on_up = [this] { dial_succeeded(); },
                                 .on_frame = on_frame,
                                 .on_down = [this](DialFailure failure) { dial_ended(failure); }});
  } catch (const zmq::error_t&) {
    dialer_.reset();  // No socket is left. The link tries again.
  }
}

void Remote::dial_succeeded() {
  host_.billed_bytes += kBilledForHandshake;
  dial_failure_.reset();
  if (only_checking_ && caller_) return dialer_.reset();
  only_checking_ = false;
  use(Route::direct);
}

void Remote::dial_ended(DialFailure failure) {
  dialer_.reset();
  if (failure == DialFailure::broken) {
    if (!caller_) disconnect();
    return;
  }
  if (failure != DialFailure::unreachable) host_.billed_bytes += kBilledForHandshake;
  dial_failure_ = failure;
  call_through_relay();
}

void Remote::call_through_relay() {
  const bool is_wanted = std::exchange(may_call_, false) && host_.relay && host_.relay != id_;
  if (is_wanted && detour_ && !host_.post(detour_->call(*host_.relay))) detour_->hang_up();
  disconnect_if_no_way();
}

// A peer that calls through a relay has no direct connection that works. Dialling it may make one.
void Remote::tunnel_opened() {
  if (dialer_ && dialer_->is_up()) dialer_.reset();
  caller_.reset();
  newest_routing_id_.clear();
  use(Route::relayed);
  if (!dialer_) dial();
}

void Remote::use(Route route) {
  may_call_ = false;
  relay_alarm_.set(kNever);
  if (route == Route::direct && peer_) detour_.emplace(host_.options.keys, id_, peer_->key);
  link_.connected(EventLoop::now(), route);
  poll_soon();
}

void Remote::disconnect_if_no_way() {
  if (!dialer_ && !caller_ && !is_tunnelled() && !(detour_ && detour_->is_calling())) disconnect();
}

void Remote::hang_up() {
  dialer_.reset();
  caller_.reset();
  newest_routing_id_.clear();  // If the peer goes on using that connection, it works after all.
  if (detour_) detour_->hang_up();
  may_call_ = false;
  relay_alarm_.set(kNever);
}

void Remote::disconnect() {
  hang_up();
  link_.disconnected(EventLoop::now());
  poll_soon();
}

bool Remote::transmit(const Bytes& frame) {
  if (detour_ && detour_->is_open()) return host_.post(detour_->wrap(frame));
  host_.billed_bytes += billed_for(frame.size());
  if (caller_) return host_.listener->send(*caller_, frame);
  return dialer_ && dialer_->send(frame);
}

}  // namespace gridfold::net
