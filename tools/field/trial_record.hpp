// What a field trial measured: one job, run several times under each of several policies.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "agent/api/service.hpp"

namespace gridfold::field {

struct TrialRun {
  std::string policy;
  std::uint32_t round = 0;  // From 1.
  Result<JobReport> report;
  std::string difference;  // From the first answer; empty where they agree.
};

using RunFigure = std::function<double(const JobReport&)>;

// The runs of one policy that finished. There is at least one.
struct PolicyRuns {
  std::string policy;
  std::vector<const JobReport*> reports;

  [[nodiscard]] std::vector<double> sorted(const RunFigure& figure) const;
  [[nodiscard]] double median(const RunFigure& figure) const;
};

[[nodiscard]] inline double seconds_taken(const JobReport& report) { return to_seconds(report.makespan); }

struct TrialRecord {
  std::string job;      // As it was typed.
  std::string started;  // ISO 8601.
  std::vector<std::string> policies;
  JobReport warm_up;  // Its answer is the first, and its time does not count.
  std::vector<TrialRun> runs;
  FleetStatus fleet;

  [[nodiscard]] std::vector<PolicyRuns> by_policy() const;  // In the order of `policies`. They point into `runs`.
  [[nodiscard]] std::vector<std::string> faults() const;    // A sentence for each run that failed or differed.
  [[nodiscard]] std::string verdict() const;                // Which policy was fastest, and whether clearly.
};

// The first row has the headings, and the first column is text.
using TrialTable = std::vector<std::vector<std::string>>;
[[nodiscard]] TrialTable summary_table(const TrialRecord& trial);

struct TrialPlan {
  JobRequest job;
  std::vector<std::string> policies;
  std::uint32_t rounds = 5;
};

// Each round runs every policy once, with the cache off, and begins with another, so that drift favours none. Only a
// failed warm-up is an error. Once `interrupted`, it gives the runs so far.
[[nodiscard]] Result<TrialRecord> run_trial(Service& service, const TrialPlan& plan,
                                            const std::function<bool()>& interrupted,
                                            const std::function<void(const std::string&)>& on_progress);

}  // namespace gridfold::field
