// A stage made ready on one node: its plan loaded, a snapshot pinned, and that cut into tasks.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "agent/node/copies/copy_book.hpp"
#include "agent/node/jobs/charged_fold.hpp"
#include "agent/node/jobs/stage_cache.hpp"
#include "agent/programs/program_host.hpp"
#include "agent/store/store.hpp"
#include "agent/worker/task_ledger.hpp"

namespace gridfold {

// Adds one split, which has been read already, to a task's output.
using TaskStep = std::function<Result<>(ChargedFold& output)>;
[[nodiscard]] std::vector<TaskStep> mapping_steps(std::vector<Split> splits);

// Immutable, so threads share it.
struct PinnedStage {
  std::shared_ptr<const Stage> stage;
  std::shared_ptr<const Snapshot> snapshot;  // Null for a kind that reads no table.
  std::vector<TaskSize> tasks;
  std::vector<std::vector<std::size_t>> task_splits;  // Places in the snapshot.
  Mobility mobility;
  std::shared_ptr<StageCache> cache;  // Null where none is used.

  // Without the splits that `reader`, if given, has no use for.
  [[nodiscard]] Result<std::vector<Split>> read(std::uint32_t task, const ChargedFold* reader = nullptr) const;
  [[nodiscard]] std::vector<SplitSize> splits_of(std::uint32_t task) const;

  // For running a task here, into `output`. They must not outlive the stage.
  [[nodiscard]] Result<std::vector<TaskStep>> steps_of(std::uint32_t task, const ChargedFold& output) const;
};

// Fills in `tasks` and `task_splits` from the snapshot.
void cut_into_tasks(PinnedStage& pinned);

// `loaded` is the brief's plan where this node has loaded it already, else null. Errc::unknown_name means that the
// table has columns here that the plan did not know of, and Errc::missing_node that it is being restored. `cache` may
// be null. The tasks that it answers come first.
[[nodiscard]] Result<PinnedStage> pin_stage(Store& store, const CopyBook& copies, ProgramHost& programs,
                                            const wire::BriefT& brief, std::shared_ptr<const Stage> loaded,
                                            PartialCache* cache = nullptr);

}  // namespace gridfold
