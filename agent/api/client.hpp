// The service of a running agent, reached through its HTTP API.
#pragma once

#include <filesystem>
#include <memory>

#include "agent/api/site.hpp"

namespace gridfold::api {

// Null where no agent listens in `folder`. Each call makes a connection of its own.
[[nodiscard]] Result<std::unique_ptr<Service>> connect(const std::filesystem::path& folder);

// Asks the agent in `folder` where it serves over TCP. Fails, with the reason, where it does not.
[[nodiscard]] Result<NetworkAccess> network_access(const std::filesystem::path& folder, const AccessCall& call = {});

}  // namespace gridfold::api
