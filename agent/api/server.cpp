#include "agent/api/server.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <exception>

#include "agent/api/connection.hpp"
#include "agent/api/reply.hpp"

namespace gridfold::api {
namespace {

using namespace std::chrono_literals;

constexpr Duration kAcceptPause = 100ms;  // After a failure, such as running out of descriptors.
constexpr Duration kLinger = 1s;
constexpr int kStrangerNiceness = 10;  // As that of tasks, so that a flood of handshakes does not hold up collection.

// A client that is refused in mid-upload needs a moment to read why, before its next write fails.
void linger(Socket& socket) {
  socket.finish_writing();
  socket.set_patience(kLinger);
  const Instant end = std::chrono::steady_clock::now() + kLinger;
  std::array<char, 4096> discarded{};
  while (socket.read_some(discarded).value_or(0) > 0 && std::chrono::steady_clock::now() < end) continue;
}

}  // namespace

Error busy_with(std::size_t calls) {
  return {Errc::limit, fmt::format("the agent is busy with {} calls; try again later", calls)};
}

Result<std::unique_ptr<Server>> Server::start(const std::filesystem::path& folder, Site& site, ServerLimits limits) {
  GRIDFOLD_ASSIGN(Socket listener, Socket::listen_in(folder));
  const auto serve = [&site, limits](Socket& socket, Seat& seat) {
    serve_connection(socket, seat, site, nullptr, limits);
  };
  return std::make_unique<Server>(std::move(listener), serve, limits, folder / kSocketName);
}

Server::Server(Socket listener, Serve serve, ServerLimits limits, std::filesystem::path file)
    : file_(std::move(file)),
      listener_(std::move(listener)),
      serve_(std::move(serve)),
      limits_(limits),
      acceptor_([this](const std::stop_token& stop) { accept_connections(stop); }) {}

Server::~Server() {
  if (!file_.empty()) ::unlink(file_.c_str());
  acceptor_.request_stop();
  listener_.hang_up();
  acceptor_.join();
  for (Connection& connection : connections_) connection.socket.hang_up();
}

void Server::accept_connections(const std::stop_token& stop) {
  // The threads that this one starts inherit it.
  if (limits_.admits_strangers) ::setpriority(PRIO_PROCESS, static_cast<id_t>(::gettid()), kStrangerNiceness);
  while (!stop.stop_requested()) {
    if (auto socket = listener_.accept()) {
      admit(std::move(*socket));
    } else if (!stop.stop_requested()) {
      std::this_thread::sleep_for(kAcceptPause);
    }
  }
}

void Server::free_a_seat() {
  const auto taken = std::ranges::find_if(connections_, [](Connection& other) { return other.seat.take_away(); });
  if (taken == connections_.end()) return;
  taken->socket.hang_up();
  connections_.erase(taken);
}

void Server::admit(Socket socket) {
  connections_.remove_if([](const Connection& connection) { return connection.done.load(); });
  socket.set_patience(limits_.request_patience);
  const auto refuse = [this](Socket& client) {
    // A stranger may be expecting TLS.
    if (!limits_.admits_strangers) send_error(client, kUnavailable, busy_with(connections_.size()));
  };
  if (connections_.size() >= limits_.connections) free_a_seat();
  if (connections_.size() >= limits_.connections) return refuse(socket);

  Connection& connection = connections_.emplace_back(std::move(socket), limits_.admits_strangers);
  try {
    connection.thread = std::jthread([this, &connection] { serve(connection); });
  } catch (const std::system_error&) {
    refuse(connection.socket);
    connections_.pop_back();
  }
}

void Server::serve(Connection& connection) {
  try {
    serve_(connection.socket, connection.seat);
    if (limits_.admits_strangers) connection.seat.offer();
    linger(connection.socket);
  } catch (const std::exception& error) {
    // Such as running out of memory. The client sees an unfinished answer, and the agent goes on.
    std::fprintf(stderr, "a call to the API failed: %s\n", error.what());
  }
  connection.done = true;
  connection.socket.hang_up();
}

}  // namespace gridfold::api
