// ZeroMQ sockets on the event loop. Constructors and options throw zmq::error_t; sending and receiving never block.
#pragma once

#include <functional>
#include <memory>

#include <vector>
#include <zmq.hpp>

#include "agent/net/event_loop.hpp"

namespace gridfold::net {

using Parts = std::vector<zmq::message_t>;

[[nodiscard]] inline ByteView view_of(const zmq::message_t& part) { return {part.data<std::uint8_t>(), part.size()}; }

class Socket {
 public:
  // `on_message` gets each whole message. `on_wake`, if given, is called once none is left. Either may destroy this.
  Socket(EventLoop& loop, zmq::context_t& context, zmq::socket_type type, std::function<void(Parts&)> on_message,
         std::function<void()> on_wake = {});
  ~Socket();

  [[nodiscard]] zmq::socket_t& zmq();
  void set_key(int option, ByteView key);

  // False if the message cannot be queued.
  bool send(std::initializer_list<ByteView> parts);
  [[nodiscard]] bool is_writable();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// Reports the chosen ZMQ_EVENT_* of a socket, which must outlive it.
class Monitor {
 public:
  Monitor(EventLoop& loop, zmq::context_t& context, Socket& watched, int events,
          std::function<void(int event, int value)> on_event);
  ~Monitor();

 private:
  Socket& watched_;
  Socket reports_;
};

// The options that every TCP socket shares.
void prepare_for_tcp(Socket& socket, std::uint32_t max_frame_bytes);

}  // namespace gridfold::net
