// What may leave a node whose table has `export = "never"`.
#pragma once

#include "agent/node/jobs/charged_fold.hpp"
#include "agent/node/jobs/pinned_stage.hpp"

namespace gridfold {

// Refuses, before any work, a plan whose output can only be rows.
[[nodiscard]] Result<> check_export_plan(const PinnedStage& pinned, MemoryBudget& budget);

// Refuses what `drained` has just given up, where its groups turn out as fine as the readings.
[[nodiscard]] Result<> check_export_output(const PinnedStage& pinned, const ChargedFold& drained);

}  // namespace gridfold
