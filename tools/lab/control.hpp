// How lab commands reach the supervisor: one order a connection, on a Unix socket in the lab's own folder.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>

#include "agent/api/socket.hpp"
#include "schema/descriptor.hpp"
#include "schema/result.hpp"

namespace gridfold::lab {

enum class Verb : std::uint8_t { greet, start, kill, check_running, cut, heal, down };

struct Order {
  Verb verb = Verb::greet;
  std::size_t node = 0;
};

// The supervisor's outcome, or an error that says how to bring the lab up.
[[nodiscard]] Result<> send_order(const std::filesystem::path& folder, Order order);

// Reads one order from `client`, and answers it.
void serve_order(api::Socket& client, const std::function<Result<>(Order)>& obey);

// An exclusive lock on a folder, held until the descriptor closes. Errc::conflict while another process has it.
[[nodiscard]] Result<Descriptor> try_lock(const std::filesystem::path& folder);

}  // namespace gridfold::lab
