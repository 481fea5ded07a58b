// The [queues] of a node's settings, or of a scenario.
#pragma once

#include <string>

#include "agent/node/toml_reader.hpp"
#include "coordinator/queueing/queue_settings.hpp"

namespace gridfold {

[[nodiscard]] QueueSettings read_queue_settings(const TomlReader& table);
[[nodiscard]] std::string queue_settings_toml(const QueueSettings& settings);  // Empty for the defaults.

}  // namespace gridfold
