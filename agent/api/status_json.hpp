// The fleet's status as a JSON value, and back.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "agent/api/service.hpp"

namespace gridfold::api {

using Json = nlohmann::ordered_json;

[[nodiscard]] Json status_json(const FleetStatus& status);

// Throws a Json::exception where a member is missing or has another type.
[[nodiscard]] FleetStatus status_from_json(const Json& json);

}  // namespace gridfold::api
