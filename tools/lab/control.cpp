#include "tools/lab/control.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <array>
#include <limits>

#include "tools/lab/layout.hpp"

namespace gridfold::lab {
namespace {

static_assert(kMaxLabNodes <= std::numeric_limits<std::uint8_t>::max(), "an order is two bytes: its verb and its node");

constexpr Duration kControlPatience = std::chrono::seconds(20);
constexpr std::string_view kDone = "done";  // Any other answer is an error's message.

Result<std::string> read_to_end(api::Socket& socket) {
  std::string text;
  std::array<char, 512> buffer{};
  while (true) {
    GRIDFOLD_ASSIGN(const std::size_t size, socket.read_some(buffer));
    if (size == 0) return text;
    text.append(buffer.data(), size);
  }
}

}  // namespace

Result<> send_order(const std::filesystem::path& folder, Order order) {
  GRIDFOLD_ASSIGN(auto socket, api::Socket::connect_in(own_folder(folder), kControlPatience));
  if (!socket) return fail(Errc::conflict, "the lab is down; bring it back with `gridfold lab up {}`", folder.string());
  GRIDFOLD_TRY(socket->write(std::string{static_cast<char>(order.verb), static_cast<char>(order.node)}));
  socket->finish_writing();
  GRIDFOLD_ASSIGN(const std::string answer, read_to_end(*socket));
  if (answer == kDone) return {};
  return fail(Errc::conflict, "{}", answer.empty() ? "the lab is going down" : answer);
}

void serve_order(api::Socket& client, const std::function<Result<>(Order)>& obey) {
  client.set_patience(kControlPatience);
  const Result<std::string> bytes = read_to_end(client);
  if (!bytes || bytes->size() != 2) return;
  const Result<> outcome =
      obey({Verb{static_cast<std::uint8_t>(bytes->front())}, static_cast<std::uint8_t>(bytes->back())});
  std::ignore = client.write(outcome ? kDone : outcome.error().message);
}

Result<Descriptor> try_lock(const std::filesystem::path& folder) {
  Descriptor descriptor(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!descriptor) return fail_errno("cannot open " + folder.string());
  if (::flock(descriptor.get(), LOCK_EX | LOCK_NB) == 0) return descriptor;
  return fail(Errc::conflict, "{} is in use by another gridfold process", folder.string());
}

}  // namespace gridfold::lab
