// Tries a stage on a node's first and last task, to learn how fast it runs and how its partial grows.
#pragma once

#include "agent/engine/memory_budget.hpp"
#include "agent/node/jobs/pinned_stage.hpp"
#include "agent/node/jobs/task_pool.hpp"
#include "schema/trial_generated.h"

namespace gridfold {

// The speeds are for `pool`. The caller fills in the node.
[[nodiscard]] Result<wire::TrialT> run_trial(const PinnedStage& pinned, MemoryBudget& budget,
                                             const TaskPoolOptions& pool);

}  // namespace gridfold
