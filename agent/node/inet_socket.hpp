// Opens a TCP or UDP socket.
#pragma once

#include "agent/api/socket.hpp"
#include "agent/node/host_and_port.hpp"

namespace gridfold {

enum class SocketUse : std::uint8_t { listen_tcp, dial_tcp, dial_udp };

[[nodiscard]] Result<api::Socket> open_inet_socket(const HostAndPort& address, SocketUse use);

}  // namespace gridfold
