// A stage made ready on one node: its plan loaded, a snapshot pinned, and that cut into tasks.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "agent/node/copies/copy_book.hpp"
#include "agent/node/jobs/charged_fold.hpp"
#include "agent/store/store.hpp"
#include "agent/worker/task_ledger.hpp"

namespace gridfold {

// Immutable, so threads share it.
struct PinnedStage {
  std::shared_ptr<const Stage> stage;
  std::shared_ptr<const Snapshot> snapshot;  // Null for a kind that reads no table.
  std::vector<TaskSize> tasks;
  std::vector<std::size_t> first_splits;  // Of each task, and then the end of the last.
  Mobility mobility;

  // Without the splits that `reader`, if given, has no use for.
  [[nodiscard]] Result<std::vector<Split>> read(std::uint32_t task, const ChargedFold* reader = nullptr) const;
  [[nodiscard]] std::span<const SplitSize> splits_of(std::uint32_t task) const {
    return snapshot->splits().subspan(first_splits[task], first_splits[task + 1] - first_splits[task]);
  }
};

// `loaded` is the brief's plan where this node has loaded it already, else null. Errc::unknown_name means that the
// table has columns here that the plan did not know of, and Errc::missing_node that it is being restored.
[[nodiscard]] Result<PinnedStage> pin_stage(Store& store, const CopyBook& copies, const wire::BriefT& brief,
                                            std::shared_ptr<const Stage> loaded);

}  // namespace gridfold
