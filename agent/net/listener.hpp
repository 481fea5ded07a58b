// The port at which peers and guests connect. Only admitted keys pass its handshake.
#pragma once

#include <functional>
#include <string>

#include "agent/net/keys.hpp"
#include "agent/net/socket.hpp"

namespace gridfold::net {

// One incoming connection.
struct Caller {
  Bytes routing_id;
  int descriptor = -1;
};

struct ListenerEvents {
  std::function<bool(const PublicKey&)> admits;
  std::function<void(const PublicKey& proven, const Caller&, ByteView frame)> on_frame;
  std::function<void(int descriptor)> on_hang_up;
};

class Listener {
 public:
  // One to a context. Throws zmq::error_t where it cannot listen.
  Listener(EventLoop& loop, zmq::context_t& context, const KeyPair& keys, const std::string& address,
           ListenerEvents events);

  // False if the caller has gone, or has long stopped reading.
  bool send(const Caller& caller, ByteView frame) { return socket_.send({caller.routing_id, frame}); }

  void cut(const Caller& caller) const;

 private:
  void authenticate(const Parts& request);
  void take(Parts& parts);

  ListenerEvents events_;
  Socket authenticator_;
  Socket socket_;
  Monitor monitor_;
  std::uint16_t port_ = 0;
};

}  // namespace gridfold::net
