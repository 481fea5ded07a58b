// The fleet's status as JSON, and back.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "agent/api/result_writer.hpp"
#include "agent/api/service.hpp"

namespace gridfold::api {

enum class WithLinks : bool { no, yes };

// A node or a link a line, in pieces of some kB, since a large fleet's tree of JSON values would not fit in a gateway.
[[nodiscard]] Result<> write_status_json(const FleetStatus& status, WithLinks with_links, const Output& output);

// Throws a Json::exception where a member is missing or has another type.
[[nodiscard]] FleetStatus status_from_json(const nlohmann::ordered_json& json);

}  // namespace gridfold::api
