// Runs a plan behind the Stage and Fold interfaces.
#pragma once

#include <memory>

#include "agent/engine/fold.hpp"

namespace gridfold::engine {

// `plan` is what encode_plan made, on any node.
[[nodiscard]] Result<std::unique_ptr<const Stage>> load_stage(ByteView plan);

}  // namespace gridfold::engine
