// The answer to EXPLAIN: a stage's plan, its placement, and its forecast time and bytes, as lines of text.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "agent/api/service.hpp"
#include "agent/engine/fold.hpp"
#include "coordinator/jobs/forecast.hpp"

namespace gridfold {

struct Explained {
  const Stage& stage;
  std::span<const std::string> steps;    // From the job's kind.
  std::span<const wire::TrialT> trials;  // One for each node that answered, in order of node.
  const JobReport& trial_report;
  const FleetStatus& status;
  bool may_move;
  MergeShape merge;
  std::optional<std::uint64_t> max_network;
};

// One text column, a line a row.
[[nodiscard]] Batch explanation(const Explained& job);

}  // namespace gridfold
