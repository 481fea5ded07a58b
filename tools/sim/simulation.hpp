// Runs a scenario's jobs on a simulated fleet, with the same owner, scheduler and workers as on a real one.
#pragma once

#include <optional>
#include <string>

#include "schema/result.hpp"
#include "tools/sim/model.hpp"
#include "tools/sim/timeline.hpp"

namespace gridfold::sim {

struct Figures {
  double makespan_s = 0;
  double bound_s = 0;
  std::optional<double> recomputed_bound_s;  // From the state at the last slowdown.
  double locality = 1;
  double tasks = 0;
  double backups = 0;
  double input_mb = 0;
  double moved_mb = 0;   // Input that left its holder, also for attempts that lost.
  double excess_mb = 0;  // What must move to reach the bound.
  double network_mb = 0;

  // Of a workload.
  double jobs = 0;
  double mean_job_s = 0;
  double slowest_job_s = 0;
  double overloaded_s = 0;  // The mean over the nodes.

  [[nodiscard]] double over_bound() const { return bound_s > 0 ? makespan_s / bound_s : 1; }
  [[nodiscard]] double moved_share() const { return input_mb > 0 ? moved_mb / input_mb : 0; }
  bool operator==(const Figures&) const = default;
};

struct Outcome {
  Figures figures;
  Timeline timeline;
};

// The same model and policy give the same outcome. Fails where the job does, or counts a task other than once.
[[nodiscard]] Result<Outcome> simulate(const Model& model, const std::string& policy);

}  // namespace gridfold::sim
