#include "agent/net/lookup.hpp"

#include <fmt/core.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <utility>

namespace gridfold::net {
namespace {

using boost::asio::ip::tcp;

std::optional<std::string> choose(const tcp::resolver::results_type& results) {
  std::optional<std::string> ipv6;
  for (const tcp::endpoint endpoint : results) {
    const std::string ip = endpoint.address().to_string();
    if (endpoint.address().is_v4()) return fmt::format("{}:{}", ip, endpoint.port());
    if (!ipv6) ipv6 = fmt::format("[{}]:{}", ip, endpoint.port());
  }
  return ipv6;
}

}  // namespace

struct Lookup::State {
  tcp::resolver resolver;
  std::function<void(std::optional<std::string>)> on_done;
};

Lookup::Lookup(EventLoop& loop, const std::string& address, std::function<void(std::optional<std::string>)> on_done)
    : state_(std::make_shared<State>(State{tcp::resolver(loop.context()), std::move(on_done)})) {
  const auto finish = [weak = std::weak_ptr(state_)](std::optional<std::string> found) {
    if (const auto state = weak.lock()) state->on_done(std::move(found));
  };
  const std::size_t colon = address.rfind(':');
  const std::string host = address.substr(0, colon);
  boost::system::error_code is_name;
  boost::asio::ip::make_address_v4(host, is_name);
  if (!is_name || host.starts_with('[')) {
    loop.post([finish, address] { finish(address); });  // Spares the resolver's thread.
    return;
  }
  state_->resolver.async_resolve(host, address.substr(colon + 1), tcp::resolver::numeric_service,
                                 [finish](const auto&, const auto& results) { finish(choose(results)); });
}

}  // namespace gridfold::net
