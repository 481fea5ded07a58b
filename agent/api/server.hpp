// Serves HTTP, such as the API on the Unix socket in a node's folder, each connection on a thread of its own.
#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <list>
#include <memory>
#include <thread>

#include "agent/api/service.hpp"
#include "agent/api/socket.hpp"

namespace gridfold::api {

struct ServerLimits {
  std::size_t connections = 64;                          // Each costs a thread; one more is told to try again.
  Duration request_patience = std::chrono::seconds(10);  // A client that is silent in mid-request is dropped.
  Duration stream_patience = std::chrono::minutes(10);   // Likewise in mid-file or mid-result: a slow pipe, a pager.
};

class Server {
 public:
  // The caller holds the folder's lock, and `service` outlives the server.
  [[nodiscard]] static Result<std::unique_ptr<Server>> start(const std::filesystem::path& folder, Service& service,
                                                             ServerLimits limits = {});

  // `file`, if any, is the listener's name in a folder.
  Server(Socket listener, std::function<void(Socket&)> serve, ServerLimits limits, std::filesystem::path file = {});

  // Removes the socket and hangs up on every client, which cancels its job or import. Returns when they have ended.
  ~Server();

 private:
  struct Connection {
    explicit Connection(Socket accepted) : socket(std::move(accepted)) {}
    Socket socket;
    std::atomic<bool> done = false;
    std::jthread thread;
  };

  void accept_connections(const std::stop_token& stop);
  void admit(Socket socket);
  void serve(Connection& connection);

  std::filesystem::path file_;
  Socket listener_;
  std::function<void(Socket&)> serve_;
  ServerLimits limits_;
  std::list<Connection> connections_;  // Belongs to the acceptor while that runs.
  std::jthread acceptor_;
};

}  // namespace gridfold::api
