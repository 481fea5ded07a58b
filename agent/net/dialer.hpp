// One outgoing connection, which only the holder of the peer's key can accept. It is never remade: dial another.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "agent/net/lookup.hpp"
#include "agent/net/network.hpp"
#include "agent/net/socket.hpp"

namespace gridfold::net {

// Each may destroy the dialer. `on_down` comes at most once, and last.
struct DialerEvents {
  std::function<void()> on_up;
  std::function<void(ByteView frame)> on_frame;
  std::function<void(DialFailure)> on_down;
};

struct DialOptions {
  const Peer& peer;
  const KeyPair& keys;
  const std::string& dial_from;
  std::uint32_t max_frame_bytes = 0;
  std::shared_ptr<const void> while_dialling;  // Held until the dial has ended, either way.
};

class Dialer {
 public:
  // Throws zmq::error_t where no socket is left.
  Dialer(EventLoop& loop, zmq::context_t& context, const DialOptions& options, DialerEvents events);

  [[nodiscard]] bool is_up() const { return state_ == State::up; }
  bool send(ByteView frame) { return socket_.send({frame}); }

 private:
  enum class State : std::uint8_t { dialling, up, down };

  void connect(const std::string& from, const std::optional<std::string>& address);
  void check_state();
  void come_up();
  void go_down(DialFailure failure);

  DialerEvents events_;
  State state_ = State::dialling;
  std::shared_ptr<const void> while_dialling_;
  Socket socket_;
  std::optional<Monitor> monitor_;  // Only while dialling: it costs two more sockets.
  Lookup lookup_;
};

}  // namespace gridfold::net
