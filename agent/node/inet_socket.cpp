#include "agent/node/inet_socket.hpp"

#include <netdb.h>
#include <sys/socket.h>

#include <memory>

namespace gridfold {
namespace {

constexpr Duration kDialPatience = std::chrono::seconds(5);  // Also the longest that it delays the agent's stop.

Result<api::Socket> open_one(const addrinfo& address, SocketUse use, const std::string& what) {
  const int number = ::socket(address.ai_family, address.ai_socktype | SOCK_CLOEXEC, 0);
  if (number < 0) return fail_errno(what);
  api::Socket socket{Descriptor(number)};
  if (use == SocketUse::listen_tcp) {
    const int on = 1;
    ::setsockopt(number, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    if (::bind(number, address.ai_addr, address.ai_addrlen) != 0 || ::listen(number, SOMAXCONN) != 0)
      return fail_errno(what);
    return socket;
  }
  socket.set_patience(kDialPatience);
  if (::connect(number, address.ai_addr, address.ai_addrlen) == 0) return socket;
  return errno == EINPROGRESS ? fail(Errc::io, "{}: it does not answer", what) : fail_errno(what);
}

}  // namespace

Result<api::Socket> open_inet_socket(const HostAndPort& address, SocketUse use) {
  const std::string what = (use == SocketUse::listen_tcp ? "cannot listen on " : "cannot reach ") + address.text();
  const addrinfo hints{.ai_socktype = use == SocketUse::dial_udp ? SOCK_DGRAM : SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = ::getaddrinfo(address.host.c_str(), address.port.c_str(), &hints, &first); error != 0)
    return fail(Errc::io, "{}: {}", what, ::gai_strerror(error));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> list(first, ::freeaddrinfo);
  for (const addrinfo* entry = first;; entry = entry->ai_next) {
    if (Result<api::Socket> socket = open_one(*entry, use, what); socket || entry->ai_next == nullptr) return socket;
  }
}

}  // namespace gridfold
