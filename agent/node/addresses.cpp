#include "agent/node/addresses.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <memory>
#include <vector>

#include "schema/limits.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kMaxHostBytes = 253;  // The longest DNS name.

bool is_name_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '-' || c == '_' || c == '.';
}

bool is_word(std::string_view text, std::size_t max_bytes) {
  return !text.empty() && text.size() <= max_bytes && std::ranges::all_of(text, is_name_letter);
}

bool is_ip(int family, std::string_view host) {
  in6_addr ignored{};
  return host.find('\0') == std::string_view::npos && ::inet_pton(family, std::string(host).c_str(), &ignored) == 1;
}

bool is_host(std::string_view host) {
  if (host.starts_with('[') && host.ends_with(']')) return is_ip(AF_INET6, host.substr(1, host.size() - 2));
  return is_word(host, kMaxHostBytes);
}

bool is_port(std::string_view text) {
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), port);
  return error == std::errc{} && end == text.data() + text.size() && port != 0;
}

std::string_view host_of(std::string_view address) { return address.substr(0, address.rfind(':')); }

bool is_wildcard(std::string_view host) { return host == "0.0.0.0" || host == "[::]"; }

}  // namespace

std::vector<std::string> own_ips() {
  std::vector<std::string> ips;
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) first = nullptr;
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> list(first, ::freeifaddrs);
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    const bool usable = (entry->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) == IFF_RUNNING;
    if (!usable || entry->ifa_addr == nullptr || entry->ifa_addr->sa_family != AF_INET) continue;
    std::array<char, INET_ADDRSTRLEN> text{};
    const in_addr& ip = reinterpret_cast<const sockaddr_in*>(entry->ifa_addr)->sin_addr;
    ips.emplace_back(::inet_ntop(AF_INET, &ip, text.data(), text.size()));
  }
  return ips;
}

std::optional<std::string> name_problem(std::string_view name) {
  if (is_word(name, kMaxNameBytes)) return std::nullopt;
  return fmt::format("must be 1 to {} letters, digits, '-', '_' or '.', such as \"substation-12\"", kMaxNameBytes);
}

std::optional<std::string> listen_problem(std::string_view address) {
  const std::string_view host = host_of(address);
  if (host != address && is_host(host) && is_port(address.substr(host.size() + 1))) return std::nullopt;
  return "must be HOST:PORT with a port from 1 to 65535, such as \"192.0.2.7:7421\"";
}

std::optional<std::string> advertise_problem(std::string_view address) {
  if (is_wildcard(host_of(address))) return "must be an address that other nodes can dial, not a wildcard";
  return listen_problem(address);
}

std::optional<std::string> ip_problem(std::string_view host) {
  if (is_ip(AF_INET, host) || is_ip(AF_INET6, host)) return std::nullopt;
  return "must be an IP address without a port, such as \"192.0.2.7\"";
}

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> text{};
  ::gethostname(text.data(), text.size() - 1);
  std::string name = text.data();
  std::erase_if(name, [](char c) { return !is_name_letter(c); });
  return name.empty() ? "node" : name;
}

std::string advertised_address(const Config& config, std::string_view former) {
  if (!config.advertise.empty()) return config.advertise;
  const std::string_view host = host_of(config.listen);
  if (!is_wildcard(host)) return config.listen;
  const std::vector<std::string> ips = own_ips();
  const std::string former_host(host_of(former));
  const bool keeps_former = ips.empty() || std::ranges::count(ips, former_host) > 0;
  return (keeps_former ? former_host : ips.front()) + config.listen.substr(host.size());
}

}  // namespace gridfold
