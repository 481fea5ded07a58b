// Parses one JSON object as a reading.
#pragma once

#include <string_view>

#include "agent/ingest/datapoint.hpp"
#include "schema/result.hpp"

namespace gridfold {

// Makes the members the data of `point`. Nested ones are named by their path: {"a": {"b": [7]}} has a_b_1.
// A whole number that a double would round is text.
[[nodiscard]] Result<> read_json_object(std::string_view json, Datapoint& point);

}  // namespace gridfold
