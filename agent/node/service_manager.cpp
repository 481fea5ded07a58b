#include "agent/node/service_manager.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>
#include <cstdlib>

#include "schema/descriptor.hpp"

namespace gridfold {
namespace {

constexpr int kFeedsPerTimeout = 4;  // So the loop may stall for three quarters of the timeout, as on a slow card.

Duration watchdog_timeout() {
  const char* micros = std::getenv("WATCHDOG_USEC");
  return std::chrono::microseconds(micros == nullptr ? 0 : std::strtoll(micros, nullptr, 10));
}

}  // namespace

void notify_service_manager(std::string_view state) {
  const char* path = std::getenv("NOTIFY_SOCKET");
  if (path == nullptr) return;
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t length = std::string_view(path).copy(address.sun_path, sizeof address.sun_path);
  if (path[0] == '@') address.sun_path[0] = '\0';  // An abstract name.
  const Descriptor socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  ::sendto(socket.get(), state.data(), state.size(), MSG_NOSIGNAL, reinterpret_cast<const sockaddr*>(&address),
           static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + length));
}

Watchdog::Watchdog(EventLoop& loop) : gap_(watchdog_timeout() / kFeedsPerTimeout), alarm_(loop, [this] { feed(); }) {
  if (gap_ > Duration::zero()) alarm_.set(EventLoop::now());
}

void Watchdog::feed() {
  notify_service_manager("WATCHDOG=1");
  alarm_.set(EventLoop::now() + gap_);
}

}  // namespace gridfold
