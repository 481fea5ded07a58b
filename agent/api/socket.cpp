#include "agent/api/socket.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cerrno>
#include <cstddef>

#include "schema/text.hpp"

namespace gridfold::api {

namespace fs = std::filesystem;

namespace {

// An address holds only 107 bytes of path, so a longer one goes through a descriptor of the folder.
class Address {
 public:
  explicit Address(const fs::path& folder) {
    std::string path = folder / kSocketName;
    if (path.size() >= sizeof address_.sun_path) {
      folder_ = Descriptor(::open(folder.c_str(), O_PATH | O_CLOEXEC));
      path = fmt::format("/proc/self/fd/{}/{}", folder_.get(), kSocketName);
    }
    path.copy(address_.sun_path, path.size());
  }

  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }

 private:
  Descriptor folder_;
  sockaddr_un address_{.sun_family = AF_UNIX};
};

constexpr int kWantedCheckMs = 100;

bool has_event(const Descriptor& descriptor, short event, int wait_ms = 0) {
  pollfd watched{.fd = descriptor.get(), .events = event};
  return ::poll(&watched, 1, wait_ms) > 0;
}

// An answer's last piece must not wait for an acknowledgement, nor a long job for a client that has lost its power.
void tune_tcp(const Descriptor& descriptor) {
  constexpr int kOn = 1;
  constexpr int kQuietSecondsBeforeProbe = 60;
  ::setsockopt(descriptor.get(), IPPROTO_TCP, TCP_NODELAY, &kOn, sizeof kOn);
  ::setsockopt(descriptor.get(), SOL_SOCKET, SO_KEEPALIVE, &kOn, sizeof kOn);
  ::setsockopt(descriptor.get(), IPPROTO_TCP, TCP_KEEPIDLE, &kQuietSecondsBeforeProbe, sizeof kQuietSecondsBeforeProbe);
}

}  // namespace

Result<Socket> Socket::create() {
  Descriptor descriptor(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!descriptor) return fail_errno("cannot make a socket");
  return Socket(std::move(descriptor));
}

Result<Socket> Socket::listen_in(const fs::path& folder) {
  GRIDFOLD_ASSIGN(Socket socket, create());
  const fs::path file = folder / kSocketName;
  const std::string what = "cannot listen on " + file.native();
  const Address address(folder);
  ::unlink(file.c_str());
  // Nobody can connect before `listen`, so the mode is in force from the first connection.
  if (::bind(socket.descriptor_.get(), address.get(), sizeof(sockaddr_un)) != 0 ||
      ::chmod(file.c_str(), S_IRUSR | S_IWUSR) != 0 || ::listen(socket.descriptor_.get(), SOMAXCONN) != 0) {
    return fail_errno(what);
  }
  return socket;
}

Result<std::optional<Socket>> Socket::connect_in(const fs::path& folder, Duration patience) {
  GRIDFOLD_ASSIGN(Socket socket, create());
  socket.set_patience(patience);
  const Address address(folder);
  if (::connect(socket.descriptor_.get(), address.get(), sizeof(sockaddr_un)) == 0) return socket;
  if (errno == ENOENT || errno == ENOTDIR || errno == ECONNREFUSED) return std::nullopt;
  if (errno == EACCES) return fail(Errc::io, "{} belongs to another user; run this as that user", folder.native());
  return fail_errno("cannot reach the agent on " + folder.native());
}

Result<Socket> Socket::accept() {
  sockaddr_storage peer{};
  socklen_t size = sizeof peer;
  Socket accepted(Descriptor(::accept4(descriptor_.get(), reinterpret_cast<sockaddr*>(&peer), &size, SOCK_CLOEXEC)));
  if (!accepted.descriptor_) return failed_call();
  accepted.over_ip_ = peer.ss_family != AF_UNIX;
  if (accepted.over_ip_) tune_tcp(accepted.descriptor_);
  return accepted;
}

std::uint16_t Socket::port() const {
  static_assert(offsetof(sockaddr_in, sin_port) == offsetof(sockaddr_in6, sin6_port));
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  ::getsockname(descriptor_.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin6_port);
}

void Socket::set_patience(Duration patience) {
  patience_ = patience;
  const auto micros = std::chrono::ceil<std::chrono::microseconds>(patience).count();
  timeval limit{};
  limit.tv_sec = static_cast<decltype(limit.tv_sec)>(micros / 1'000'000);
  limit.tv_usec = static_cast<decltype(limit.tv_usec)>(micros % 1'000'000);
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    ::setsockopt(descriptor_.get(), SOL_SOCKET, option, &limit, sizeof limit);
  }
}

Result<std::size_t> Socket::read_some(std::span<char> buffer) {
  return cipher_ ? cipher_->read_some(buffer) : receive(buffer);
}

Result<> Socket::write(std::string_view bytes) { return cipher_ ? cipher_->write(bytes) : send(bytes); }

void Socket::finish_writing() {
  if (cipher_) cipher_->finish_writing();
  ::shutdown(descriptor_.get(), SHUT_WR);
}

Result<std::size_t> Socket::receive(std::span<char> buffer) {
  while (wanted_) {
    if (!wanted_()) return fail(Errc::cancelled, "the call was cancelled");
    if (has_event(descriptor_, POLLIN, kWantedCheckMs)) break;
  }
  const ssize_t count = TEMP_FAILURE_RETRY(::recv(descriptor_.get(), buffer.data(), buffer.size(), 0));
  if (count < 0) return failed_call();
  return static_cast<std::size_t>(count);
}

Result<> Socket::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::send(descriptor_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (count < 0) return failed_call();
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return {};
}

void Socket::hang_up() { ::shutdown(descriptor_.get(), SHUT_RDWR); }
bool Socket::is_readable() const { return has_event(descriptor_, POLLIN); }

// Over TCP a peer that has closed looks like one that has only finished writing.
bool Socket::is_hung_up() const { return has_event(descriptor_, over_ip_ ? POLLRDHUP : POLLHUP); }

Failure Socket::failed_call() const {
  if (errno == EAGAIN) return fail(Errc::io, "the connection was silent for {}", format_duration(patience_));
  return fail_errno("the connection broke");
}

}  // namespace gridfold::api
