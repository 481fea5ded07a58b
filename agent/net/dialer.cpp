#include "agent/net/dialer.hpp"

#include <sodium.h>

#include <array>
#include <utility>

#include "agent/net/link.hpp"

namespace gridfold::net {
namespace {

constexpr int kFailureEvents = ZMQ_EVENT_CLOSED | ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH;

DialFailure failure_of(int event) {
  if (event == ZMQ_EVENT_CLOSED) return DialFailure::unreachable;
  return event == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH ? DialFailure::refused : DialFailure::stranger;
}

}  // namespace

// Events are called through copies, since they may destroy the dialer and the originals with it.
Dialer::Dialer(EventLoop& loop, zmq::context_t& context, const DialOptions& options, DialerEvents events)
    : events_(std::move(events)),
      while_dialling_(options.while_dialling),
      socket_(
          loop, context, zmq::socket_type::dealer,
          [on_frame = events_.on_frame](Parts& parts) { on_frame(view_of(parts.front())); }, [this] { check_state(); }),
      lookup_(loop, options.peer.address,
              [this, from = options.dial_from](const auto& address) { connect(from, address); }) {
  prepare_for_tcp(socket_, options.max_frame_bytes);
  socket_.set_key(ZMQ_CURVE_SERVERKEY, options.peer.key);
  socket_.set_key(ZMQ_CURVE_PUBLICKEY, options.keys.public_key);
  socket_.set_key(ZMQ_CURVE_SECRETKEY, options.keys.secret_key);

  // The peer addresses its replies by this id, so no other member may be able to guess and claim it.
  std::array<std::uint8_t, 16> routing_id{1};
  randombytes_buf(&routing_id[1], routing_id.size() - 1);
  socket_.set_key(ZMQ_ROUTING_ID, routing_id);

  socket_.zmq().set(zmq::sockopt::reconnect_ivl, -1);
  socket_.zmq().set(zmq::sockopt::connect_timeout, static_cast<int>(kDialTimeout / std::chrono::milliseconds(1)));
  socket_.zmq().set(zmq::sockopt::immediate, true);  // Writable exactly while the connection is up.
  monitor_.emplace(loop, context, socket_, kFailureEvents, [this](int event, int) { go_down(failure_of(event)); });
}

void Dialer::connect(const std::string& from, const std::optional<std::string>& address) {
  if (!address) return go_down(DialFailure::unreachable);
  const bool is_ipv6 = address->starts_with('[');
  const std::string source = from.empty() ? "" : (is_ipv6 ? '[' + from + ']' : from) + ":0;";
  try {
    socket_.zmq().set(zmq::sockopt::ipv6, is_ipv6);
    socket_.zmq().connect("tcp://" + source + *address);
  } catch (const zmq::error_t&) {
    return go_down(DialFailure::unreachable);
  }
  check_state();  // Connecting may have consumed a wake-up.
}

void Dialer::check_state() {
  const bool writable = socket_.is_writable();
  if (state_ == State::dialling && writable) return come_up();
  if (state_ == State::up && !writable) go_down(DialFailure::broken);
}

void Dialer::come_up() {
  state_ = State::up;
  monitor_.reset();
  while_dialling_.reset();
  std::exchange(events_.on_up, {})();
}

void Dialer::go_down(DialFailure failure) {
  if (std::exchange(state_, State::down) != State::down) std::exchange(events_.on_down, {})(failure);
}

}  // namespace gridfold::net
