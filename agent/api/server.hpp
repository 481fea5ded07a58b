// Serves HTTP, such as the API on the Unix socket in a node's folder, each connection on a thread of its own.
#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <list>
#include <memory>
#include <thread>

#include "agent/api/site.hpp"
#include "agent/api/socket.hpp"

namespace gridfold::api {

struct ServerLimits {
  std::size_t connections = 64;                          // Each costs a thread; one more is told to try again.
  Duration request_patience = std::chrono::seconds(10);  // A client that is silent in mid-request is dropped.
  Duration stream_patience = std::chrono::minutes(10);   // Likewise in mid-file or mid-result: a slow pipe, a pager.

  // Anyone may connect. Every seat then starts out spare, and is served at low priority.
  bool admits_strangers = false;
};

[[nodiscard]] Error busy_with(std::size_t calls);

// A connection's place on a server. A full server gives the oldest spare one to a newcomer, and hangs up on its holder.
class Seat {
 public:
  explicit Seat(bool spare) : state_(spare ? State::spare : State::held) {}

  void offer() { change(State::held, State::spare); }
  [[nodiscard]] bool claim() { return change(State::spare, State::held) || state_ == State::held; }  // False once lost.
  [[nodiscard]] bool take_away() { return change(State::spare, State::lost); }

 private:
  enum class State : std::uint8_t { held, spare, lost };
  bool change(State from, State to) { return state_.compare_exchange_strong(from, to); }

  std::atomic<State> state_;
};

class Server {
 public:
  using Serve = std::function<void(Socket&, Seat&)>;

  // On the Unix socket. The caller holds the folder's lock, and `site` outlives the server.
  [[nodiscard]] static Result<std::unique_ptr<Server>> start(const std::filesystem::path& folder, Site& site,
                                                             ServerLimits limits = {});

  // `file`, if any, is the listener's name in a folder.
  Server(Socket listener, Serve serve, ServerLimits limits, std::filesystem::path file = {});

  // Removes the socket and hangs up on every client, which cancels its job or import. Returns when they have ended.
  ~Server();

 private:
  struct Connection {
    Connection(Socket accepted, bool spare) : socket(std::move(accepted)), seat(spare) {}
    Socket socket;
    Seat seat;
    std::atomic<bool> done = false;
    std::jthread thread;
  };

  void accept_connections(const std::stop_token& stop);
  void free_a_seat();
  void admit(Socket socket);
  void serve(Connection& connection);

  std::filesystem::path file_;
  Socket listener_;
  Serve serve_;
  ServerLimits limits_;
  std::list<Connection> connections_;  // Belongs to the acceptor while that runs.
  std::jthread acceptor_;
};

}  // namespace gridfold::api
