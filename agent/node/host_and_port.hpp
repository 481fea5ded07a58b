// An address to listen on or to dial, in its two parts.
#pragma once

#include <string>

namespace gridfold {

struct HostAndPort {
  std::string host;  // Without brackets.
  std::string port;

  // `address` is HOST:PORT or [HOST]:PORT.
  [[nodiscard]] static HostAndPort of(const std::string& address) {
    const std::size_t colon = address.rfind(':');
    return {address.starts_with('[') ? address.substr(1, colon - 2) : address.substr(0, colon),
            address.substr(colon + 1)};
  }

  [[nodiscard]] std::string text() const {
    return host.find(':') == std::string::npos ? host + ":" + port : "[" + host + "]:" + port;
  }
};

}  // namespace gridfold
