// Hands one message to an MQTT broker, at QoS 1.
#pragma once

#include <filesystem>
#include <functional>

#include "schema/result.hpp"
#include "schema/standing_generated.h"

namespace gridfold::standing {

[[nodiscard]] Result<> check_publishing(const wire::StandingJobT& job);  // Its settings; it sends nothing.

// Succeeds once the broker has acknowledged it. The job's files are read from `folder`.
[[nodiscard]] Result<> publish(const wire::StandingJobT& job, const std::filesystem::path& folder,
                               std::string_view payload, const std::function<bool()>& abandoned);

}  // namespace gridfold::standing
