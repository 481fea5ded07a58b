// gridfold trial: compares policies on the real fleet, and writes a report.
#include <algorithm>
#include <memory>

#include "agent/api/text_grid.hpp"
#include "agent/ingest/names.hpp"
#include "agent/node/jobs/deletion_job.hpp"
#include "coordinator/placement/policy.hpp"
#include "schema/text.hpp"
#include "tools/cli/activity.hpp"
#include "tools/cli/confirmation.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/interruption.hpp"
#include "tools/cli/job_options.hpp"
#include "tools/cli/kind_options.hpp"
#include "tools/cli/output_file.hpp"
#include "tools/cli/session.hpp"
#include "tools/field/trial_report.hpp"

namespace gridfold::cli {
namespace {

constexpr std::uint32_t kMaxTrialRounds = 1000;  // Every run has a row in the report.

struct TrialOptions {
  JobOptions job{.report_file = "trial.html"};
  KindOptions kind_options;
  std::vector<std::string> words;
  field::TrialPlan plan;
  bool confirmed = false;
};

Result<std::vector<std::string>> chosen_policies(const std::vector<std::string>& typed) {
  std::vector<std::string> chosen;
  for (const std::string& word : typed.empty() ? std::vector<std::string>{"flow", "local", "hadoop"} : typed) {
    for (const std::string& name : word == "all" ? policy_names() : std::vector{word}) {
      GRIDFOLD_ASSIGN(const ChosenPolicy policy, find_policy(name));
      if (std::ranges::count(chosen, policy.text) == 0) chosen.push_back(policy.text);
    }
  }
  return chosen;
}

Result<field::TrialPlan> trial_plan(TrialOptions& options) {
  field::TrialPlan plan = options.plan;
  if (plan.rounds == 0 || plan.rounds > kMaxTrialRounds)
    return fail(Errc::usage, "--runs must be from 1 to {}", kMaxTrialRounds);
  GRIDFOLD_ASSIGN(plan.policies, chosen_policies(plan.policies));
  plan.job = options.job.request;
  const bool is_query = options.words.size() == 1;
  plan.job.kind = is_query ? "sql" : options.words.front();
  plan.job.arguments.assign(options.words.begin() + (is_query ? 0 : 1), options.words.end());
  GRIDFOLD_TRY(options.kind_options.fill(plan.job));
  if (is_deletion(plan.job)) return fail(Errc::usage, "a trial repeats its job, so that must delete nothing");
  return plan;
}

std::string trial_text(const field::TrialRecord& trial) {
  using Align = api::TextGrid::Align;
  const field::TrialTable table = field::summary_table(trial);
  api::TextGrid grid;
  for (const std::string& heading : table.front())
    grid.add_column(heading, heading == "policy" ? Align::left : Align::right);
  for (const auto& row : std::span(table).subspan(1)) {
    for (const std::string& cell : row) grid.add_cell(cell);
  }
  std::string text;
  grid.drain(text);
  return fmt::format("{}\n{}\n", text, trial.verdict());
}

Result<> ask_before_spending(Service& service, const field::TrialPlan& plan) {
  GRIDFOLD_ASSIGN(const FleetStatus status, service.status());
  std::vector<std::string> metered;
  for (const NodeStatus& node : status.nodes) {
    if (node.vitals && node.vitals->allowance) metered.push_back(node.name);
  }
  if (metered.empty()) return {};
  return confirm(fmt::format("run the job {} times, uncached, at the cost of the monthly traffic of {}",
                             1 + plan.policies.size() * plan.rounds, format_list(metered)));
}

Result<> conclude_trial(const field::TrialRecord& trial, const std::string& report_file) {
  for (const std::string& fault : trial.faults()) tell(fault);
  if (std::ranges::any_of(trial.runs, [](const field::TrialRun& run) { return !run.difference.empty(); })) {
    return fail(Errc::corrupt,
                "not every run gave the same answer; see {}. If readings still arrive, bound the job by ts",
                report_file);
  }
  if (!trial.faults().empty()) return fail(Errc::io, "not every run finished; see {}", report_file);
  tell((trial.runs.empty() ? "the report is " : "every run gave the same answer; the report is ") + report_file);
  return {};
}

Result<> compare_on_fleet(TrialOptions& options) {
  const JobOptions& job = options.job;
  GRIDFOLD_ASSIGN(const field::TrialPlan plan, trial_plan(options));
  GRIDFOLD_TRY(check_output_file(job.report_file, "the report"));
  GRIDFOLD_ASSIGN(const Session session, open_session(job.data, Access::read, plan.job.timeout));
  if (!options.confirmed) GRIDFOLD_TRY(ask_before_spending(*session.service, plan));
  catch_interruptions();
  Activity activity("");
  GRIDFOLD_ASSIGN(const field::TrialRecord trial,
                  field::run_trial(*session.service, plan, is_interrupted,
                                   [&activity](const std::string& label) { activity.set(label); }));
  activity.end();
  GRIDFOLD_TRY(write_output_file(job.report_file, "the report", field::trial_report(trial)));
  const Result<> shown = write_output(trial_text(trial));
  if (trial.faults().empty()) GRIDFOLD_TRY(shown);
  return conclude_trial(trial, job.report_file);
}

}  // namespace

Command trial_command() {
  const auto options = std::make_shared<TrialOptions>();
  std::vector<Option> shared = with_job_options({}, options->job);
  std::erase_if(shared,
                [](const Option& option) { return !is_among(option.name, "--data --tz --timeout --threads --merge"); });
  return {.name = "trial",
          .summary = "Time a job on the real fleet under several policies, and write a report",
          .examples = {"gridfold trial 'SELECT meter, sum(kwh) FROM readings GROUP BY meter'",
                       "gridfold trial wordcount books --policy all --runs 10 --report books.html"},
          .options = concatenated<Option>(
              {{{"JOB", "", "A query in quotes, or a kind and its table as for gridfold run", &options->words, true},
                {"--policy", "POLICY", "One to compare, or all; may be repeated. By default flow, local and hadoop",
                 &options->plan.policies},
                {"--runs", "N", "Of each policy; by default 5", &options->plan.rounds},
                {"--report", "FILE", "One page of HTML; by default trial.html", &options->job.report_file},
                yes_option(options->confirmed)},
               shared,
               options->kind_options.declare()}),
          .run = [options] {
            Result<> outcome = compare_on_fleet(*options);
            end_if_interrupted();
            return outcome;
          }};
}

}  // namespace gridfold::cli
