#include "agent/net/socket.hpp"

#include <fmt/core.h>

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <cstring>
#include <utility>

#include "agent/net/flight.hpp"
#include "agent/net/link.hpp"

namespace gridfold::net {
namespace {

constexpr int kMessagesATurn = 32;    // Then other sockets and the timers have theirs.
constexpr std::size_t kMaxParts = 8;  // A ZAP request has the most; later parts are dropped.

// High-water marks count messages, so they are only a backstop: byte credits keep an honest peer below them.
constexpr int kSendQueueFrames = 8 * kMaxChunksInFlight;
constexpr int kReceiveQueueFrames = 64;

// A signal can interrupt even a call that does not block.
template <class Call>
int uninterrupted(Call call) {
  int result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

}  // namespace

struct Socket::State : std::enable_shared_from_this<State> {
  State(EventLoop& event_loop, zmq::context_t& context, zmq::socket_type type)
      : loop(event_loop), socket(context, type), signal(loop.context(), socket.get(zmq::sockopt::fd)) {}

  [[nodiscard]] int events() {
    int events = 0;
    std::size_t size = sizeof events;
    uninterrupted([&] { return zmq_getsockopt(socket.handle(), ZMQ_EVENTS, &events, &size); });
    return events;
  }

  void watch() {
    signal.async_wait(boost::asio::posix::stream_descriptor::wait_read,
                      [weak = weak_from_this()](const boost::system::error_code& cancelled) {
                        const auto state = weak.lock();
                        if (cancelled || !state) return;
                        state->read();
                        if (state->socket) state->watch();
                      });
  }

  // ZMQ_FD signals an edge, which any call on the socket can consume.
  void read_soon() {
    if (std::exchange(read_is_posted, true)) return;
    loop.post([weak = weak_from_this()] {
      const auto state = weak.lock();
      if (!state) return;
      state->read_is_posted = false;
      state->read();
    });
  }

  void read() {
    for (int turn = 0; socket && (events() & ZMQ_POLLIN) != 0; ++turn) {
      if (turn == kMessagesATurn) return read_soon();
      if (Parts parts = receive(); !parts.empty()) on_message(parts);
    }
    if (socket && on_wake) on_wake();
  }

  [[nodiscard]] Parts receive() {
    Parts parts;
    for (bool more = true; more;) {
      zmq::message_t part;
      if (uninterrupted([&] { return zmq_msg_recv(part.handle(), socket.handle(), ZMQ_DONTWAIT); }) < 0) return {};
      more = part.more();
      if (parts.size() < kMaxParts) parts.push_back(std::move(part));
    }
    return parts;
  }

  EventLoop& loop;
  zmq::socket_t socket;
  boost::asio::posix::stream_descriptor signal;
  std::function<void(Parts&)> on_message;
  std::function<void()> on_wake;
  bool read_is_posted = false;
};

Socket::Socket(EventLoop& loop, zmq::context_t& context, zmq::socket_type type, std::function<void(Parts&)> on_message,
               std::function<void()> on_wake)
    : state_(std::make_shared<State>(loop, context, type)) {
  state_->on_message = std::move(on_message);
  state_->on_wake = std::move(on_wake);
  state_->socket.set(zmq::sockopt::linger, 0);
  state_->watch();
  state_->read_soon();
}

Socket::~Socket() {
  state_->signal.release();  // The descriptor is ZeroMQ's to close.
  state_->socket.close();
}

zmq::socket_t& Socket::zmq() { return state_->socket; }

void Socket::set_key(int option, ByteView key) {
  if (zmq_setsockopt(zmq().handle(), option, key.data(), key.size()) != 0) throw zmq::error_t();
}

bool Socket::send(std::initializer_list<ByteView> parts) {
  state_->read_soon();
  for (const ByteView& part : parts) {
    const int flags = ZMQ_DONTWAIT | (&part + 1 == parts.end() ? 0 : ZMQ_SNDMORE);
    if (uninterrupted([&] { return zmq_send(zmq().handle(), part.data(), part.size(), flags); }) < 0) return false;
  }
  return true;
}

bool Socket::is_writable() {
  const int events = state_->events();
  if ((events & ZMQ_POLLIN) != 0) state_->read_soon();
  return (events & ZMQ_POLLOUT) != 0;
}

Monitor::Monitor(EventLoop& loop, zmq::context_t& context, Socket& watched, int events,
                 std::function<void(int, int)> on_event)
    : watched_(watched),
      reports_(loop, context, zmq::socket_type::pair, [on_event = std::move(on_event)](Parts& parts) {
        std::uint16_t event = 0;
        std::int32_t value = 0;
        std::memcpy(&event, parts.front().data(), sizeof event);
        std::memcpy(&value, parts.front().data<char>() + sizeof event, sizeof value);
        on_event(event, value);
      }) {
  static std::atomic<std::uint32_t> count = 0;
  const std::string endpoint = fmt::format("inproc://monitor-{}", ++count);
  reports_.zmq().set(zmq::sockopt::rcvhwm, 0);  // A full queue would block ZeroMQ's own thread.
  if (zmq_socket_monitor(watched.zmq().handle(), endpoint.c_str(), events) != 0) throw zmq::error_t();
  reports_.zmq().connect(endpoint);
}

// So would a report with nobody to read it.
Monitor::~Monitor() { zmq_socket_monitor(watched_.zmq().handle(), nullptr, 0); }

void prepare_for_tcp(Socket& socket, std::uint32_t max_frame_bytes) {
  socket.zmq().set(zmq::sockopt::maxmsgsize, std::int64_t{max_frame_bytes});
  socket.zmq().set(zmq::sockopt::sndhwm, kSendQueueFrames);
  socket.zmq().set(zmq::sockopt::rcvhwm, kReceiveQueueFrames);
  socket.zmq().set(zmq::sockopt::handshake_ivl, static_cast<int>(kDialTimeout / std::chrono::milliseconds(1)));
}

}  // namespace gridfold::net
