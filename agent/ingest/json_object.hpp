// Parses one JSON object as a reading.
#pragma once

#include <string_view>

#include "agent/ingest/datapoint.hpp"
#include "schema/result.hpp"

namespace gridfold {

// Adds every member that is not null to `point`. Nested ones are named by their path: {"a": {"b": [7]}} has a_b_1.
// A whole number that a double would round is text.
[[nodiscard]] Result<> add_json_members(std::string_view json, Datapoint& point);

}  // namespace gridfold
