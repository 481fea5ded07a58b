#include "agent/net/listener.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>
#include <utility>

#include "agent/net/link.hpp"

namespace gridfold::net {
namespace {

constexpr int kZapEnforceDomain = 93;      // ZMQ_ZAP_ENFORCE_DOMAIN: without a handler, refuse all rather than none.
constexpr int kBacklog = 1024;             // A whole fleet may dial at once.
constexpr std::size_t kKeyTextBytes = 40;  // In Z85.

ByteView bytes_of(std::string_view text) { return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()}; }

}  // namespace

Listener::Listener(EventLoop& loop, zmq::context_t& context, const KeyPair& keys, const std::string& address,
                   ListenerEvents events)
    : events_(std::move(events)),
      authenticator_(loop, context, zmq::socket_type::rep, [this](Parts& parts) { authenticate(parts); }),
      socket_(loop, context, zmq::socket_type::router, [this](Parts& parts) { take(parts); }),
      monitor_(loop, context, socket_, ZMQ_EVENT_DISCONNECTED,
               [this](int, int descriptor) { events_.on_hang_up(descriptor); }) {
  authenticator_.zmq().bind("inproc://zeromq.zap.01");

  zmq::socket_t& socket = socket_.zmq();
  prepare_for_tcp(socket_, kMaxFrameBytes);
  socket.set(zmq::sockopt::ipv6, address.starts_with('['));
  socket.set(zmq::sockopt::curve_server, true);
  socket_.set_key(ZMQ_CURVE_SECRETKEY, keys.secret_key);
  socket.set(zmq::sockopt::zap_domain, "gridfold");
  socket.set(zmq::sockopt::integral_option<kZapEnforceDomain, int>{}, 1);
  socket.set(zmq::sockopt::router_mandatory, true);
  socket.set(zmq::sockopt::backlog, kBacklog);

  // Callers close their idle connections, so only those of vanished ones get this old.
  socket.set(zmq::sockopt::tcp_keepalive, 1);
  socket.set(zmq::sockopt::tcp_keepalive_idle, static_cast<int>(2 * kIdleTimeout / std::chrono::seconds(1)));
  socket.bind("tcp://" + address);
  port_ = static_cast<std::uint16_t>(std::stoul(address.substr(address.rfind(':') + 1)));
}

// Behind ZeroMQ's back, whose thread may have closed the descriptor by now. Only a connection to this port is shut
// down, so at worst another caller dials again.
void Listener::cut(const Caller& caller) const {
  const int held = ::fcntl(caller.descriptor, F_DUPFD_CLOEXEC, 0);
  if (held < 0) return;
  sockaddr_in6 local{};  // The port lies at the same place in both families.
  socklen_t size = sizeof local;
  const bool is_bound = ::getsockname(held, reinterpret_cast<sockaddr*>(&local), &size) == 0;
  const bool is_ip = local.sin6_family == AF_INET || local.sin6_family == AF_INET6;
  if (is_bound && is_ip && ntohs(local.sin6_port) == port_) ::shutdown(held, SHUT_RDWR);
  ::close(held);
}

// ZAP (RFC 27): version, request id, domain, address, routing id, mechanism, key.
void Listener::authenticate(const Parts& request) {
  PublicKey key{};
  const bool is_curve =
      request.size() == 7 && request[5].to_string_view() == "CURVE" && request[6].size() == key.size();
  if (is_curve) std::ranges::copy(view_of(request[6]), key.begin());
  const bool admitted = is_curve && events_.admits(key);

  std::array<char, kKeyTextBytes + 1> user_id{};
  if (admitted) zmq_z85_encode(user_id.data(), key.data(), key.size());
  authenticator_.send({bytes_of("1.0"), view_of(request[1]), bytes_of(admitted ? "200" : "400"), bytes_of(""),
                       bytes_of(user_id.data()), bytes_of("")});
}

// A caller chooses its routing id, so only the User-Id that `authenticate` gave says who it is.
void Listener::take(Parts& parts) {
  if (parts.size() != 2) return;
  const char* user_id = zmq_msg_gets(parts[1].handle(), "User-Id");
  PublicKey key{};
  if (user_id == nullptr || std::strlen(user_id) != kKeyTextBytes || !zmq_z85_decode(key.data(), user_id)) return;
  const ByteView routing_id = view_of(parts[0]);
  const Caller caller{{routing_id.begin(), routing_id.end()}, zmq_msg_get(parts[1].handle(), ZMQ_SRCFD)};
  events_.on_frame(key, caller, view_of(parts[1]));
}

}  // namespace gridfold::net
