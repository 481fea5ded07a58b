// The service of a running agent, reached through its HTTP API.
#pragma once

#include <filesystem>
#include <memory>

#include "agent/api/service.hpp"

namespace gridfold::api {

// Null where no agent listens in `folder`. Each call makes a connection of its own.
[[nodiscard]] Result<std::unique_ptr<Service>> connect(const std::filesystem::path& folder);

}  // namespace gridfold::api
