// The spelling of a node's name and addresses, and the address that it gives its peers.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/node/config.hpp"

namespace gridfold {

// Each gives what is wrong, in words that follow the setting's name ("must be ..."), or nullopt.
[[nodiscard]] std::optional<std::string> name_problem(std::string_view name);
[[nodiscard]] std::optional<std::string> listen_problem(std::string_view address);
[[nodiscard]] std::optional<std::string> advertise_problem(std::string_view address);
[[nodiscard]] std::optional<std::string> ip_problem(std::string_view host);

[[nodiscard]] std::string host_name();             // This machine's, made fit to name a node.
[[nodiscard]] std::vector<std::string> own_ips();  // IPv4, on the interfaces that are up, loopback apart.

// `advertise` where it is set, else `listen`, with a wildcard replaced by this machine's first address on an interface
// that is up. The host of `former` is kept while the machine still has that address, or has none.
[[nodiscard]] std::string advertised_address(const Config& config, std::string_view former = "127.0.0.1:0");

}  // namespace gridfold
