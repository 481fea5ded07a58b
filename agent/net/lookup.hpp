// Turns a host's name into its address. ZeroMQ would do that on its one thread, where a name server that does not
// answer would stop all of a node's traffic.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "agent/net/event_loop.hpp"

namespace gridfold::net {

class Lookup {
 public:
  // Calls `on_done` later, unless destroyed first, with HOST:PORT as IP:PORT. IPv4 is preferred.
  Lookup(EventLoop& loop, const std::string& address, std::function<void(std::optional<std::string>)> on_done);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace gridfold::net
