#include "tools/field/trial_record.hpp"

#include <algorithm>
#include <cmath>

#include "agent/node/token.hpp"
#include "schema/text.hpp"
#include "tools/field/held_answer.hpp"
#include "tools/field/host_script.hpp"

namespace gridfold::field {
namespace {

std::string job_as_typed(const JobRequest& job) {
  if (job.kind == "sql" && job.arguments.size() == 1) return job.arguments.front();
  std::string text = job.kind + ' ' + shell_words(job.arguments);
  for (const auto& [name, values] : job.options) {
    for (const std::string& value : values) text += fmt::format(" --{} {}", name, shell_word(value));
  }
  return text;
}

double median_seconds(const PolicyRuns& runs) { return runs.median(seconds_taken); }

std::string span_text(double seconds) {
  return seconds < 1 || seconds >= 100 ? format_duration(from_seconds(seconds)) : fmt::format("{:.2f} s", seconds);
}

}  // namespace

std::vector<double> PolicyRuns::sorted(const RunFigure& figure) const {
  std::vector<double> values(reports.size());
  std::ranges::transform(reports, values.begin(), [&figure](const JobReport* report) { return figure(*report); });
  std::ranges::sort(values);
  return values;
}

double PolicyRuns::median(const RunFigure& figure) const {
  const std::vector<double> values = sorted(figure);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::vector<PolicyRuns> TrialRecord::by_policy() const {
  std::vector<PolicyRuns> all;
  for (const std::string& policy : policies) {
    PolicyRuns finished{policy};
    for (const TrialRun& run : runs) {
      if (run.policy == policy && run.report) finished.reports.push_back(&*run.report);
    }
    if (!finished.reports.empty()) all.push_back(std::move(finished));
  }
  return all;
}

std::vector<std::string> TrialRecord::faults() const {
  std::vector<std::string> sentences;
  for (const TrialRun& run : runs) {
    if (run.report && run.difference.empty()) continue;
    sentences.push_back(fmt::format("run {} of {} {}: {}", run.round, run.policy,
                                    run.report ? "gave another answer" : "failed",
                                    run.report ? run.difference : run.report.error().message));
  }
  return sentences;
}

std::string TrialRecord::verdict() const {
  std::vector<PolicyRuns> ranked = by_policy();
  std::ranges::stable_sort(ranked, {}, median_seconds);
  if (ranked.empty()) return "No run finished.";
  const PolicyRuns& best = ranked.front();
  const std::string time = span_text(median_seconds(best));
  if (ranked.size() == 1) return fmt::format("The median time of {} was {}.", best.policy, time);

  std::vector<std::string> close;
  for (const PolicyRuns& other : std::span(ranked).subspan(1)) {
    if (other.sorted(seconds_taken).front() <= best.sorted(seconds_taken).back()) close.push_back(other.policy);
  }
  const std::string doubt =
      best.reports.size() == 1 ? " One run does not show how much the times vary."
      : close.empty()          ? ""
                      : fmt::format(" Its times overlap those of {}, so that order may be chance.", format_list(close));
  return fmt::format("The lowest median was that of {}, {}; {} took {:.2f} times as long.{}", best.policy, time,
                     ranked.back().policy, median_seconds(ranked.back()) / median_seconds(best), doubt);
}

TrialTable summary_table(const TrialRecord& trial) {
  TrialTable table{{"policy", "runs", "median", "fastest", "slowest", "local tasks", "input moved", "all sent"}};
  for (const PolicyRuns& runs : trial.by_policy()) {
    const std::vector<double> seconds = runs.sorted(seconds_taken);
    table.push_back(
        {runs.policy, std::to_string(seconds.size()), span_text(median_seconds(runs)), span_text(seconds.front()),
         span_text(seconds.back()), fmt::format("{:.0f}%", std::floor(100 * runs.median(&JobReport::locality))),
         format_bytes(runs.median([](const JobReport& run) { return static_cast<double>(run.moved_bytes); })),
         format_bytes(runs.median([](const JobReport& run) { return static_cast<double>(run.network_bytes); }))});
  }
  return table;
}

Result<TrialRecord> run_trial(Service& service, const TrialPlan& plan, const std::function<bool()>& interrupted,
                              const std::function<void(const std::string&)>& on_progress) {
  TrialRecord trial{.job = job_as_typed(plan.job), .started = format_wall_time(wall_time()), .policies = plan.policies};
  const auto run_under = [&](const std::string& policy, HeldAnswer& answer) {
    JobRequest job = plan.job;
    job.policy = policy;
    job.no_cache = true;
    Result<JobReport> report = service.run(job, answer, interrupted);
    answer.finish();
    return report;
  };
  on_progress("warming up");
  HeldAnswer first;
  GRIDFOLD_ASSIGN(trial.warm_up, run_under(plan.policies.front(), first));

  const std::size_t count = plan.policies.size();
  for (std::size_t turn = 0; turn < count * plan.rounds; ++turn) {
    TrialRun run{plan.policies[(turn + turn / count) % count], static_cast<std::uint32_t>(turn / count + 1)};
    on_progress(fmt::format("run {} of {}, under {}", turn + 1, count * plan.rounds, run.policy));
    HeldAnswer answer;
    run.report = run_under(run.policy, answer);
    if (interrupted()) break;
    if (run.report) run.difference = answer.difference_from(first).value_or("");
    trial.runs.push_back(std::move(run));
  }
  trial.fleet = service.status().value_or(FleetStatus());  // The runs are worth keeping without it.
  return trial;
}

}  // namespace gridfold::field
