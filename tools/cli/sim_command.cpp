// gridfold sim: runs a scenario's job in the simulator, and compares policies.
#include <algorithm>
#include <memory>

#include "coordinator/placement/policy.hpp"
#include "tools/cli/activity.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/format_choice.hpp"
#include "tools/cli/output_file.hpp"
#include "tools/sim/gantt.hpp"
#include "tools/sim/plot.hpp"
#include "tools/sim/reservation_study.hpp"
#include "tools/sim/study_text.hpp"

namespace gridfold::cli {
namespace {

constexpr std::uint32_t kMaxSeeds = 100'000;  // Every run's figures are kept.
constexpr std::string_view kChart = "the chart";

struct SimOptions {
  sim::Study study;
  std::string file;
  std::string sweep;
  std::string plot_file;
  std::string gantt_file;
  std::string format = "table";
};

Result<sim::Study> study_of(const SimOptions& options) {
  sim::Study study = options.study;
  study.file = options.file;
  if (study.seeds == 0 || study.seeds > kMaxSeeds) return fail(Errc::usage, "--seeds must be from 1 to {}", kMaxSeeds);
  if (!options.sweep.empty()) {
    GRIDFOLD_ASSIGN(study.sweep, sim::parse_sweep(options.sweep));
  }
  if (sim::is_of_reservations(study)) return study;
  const std::vector<std::string> known = policy_names();
  if (study.policies.empty()) study.policies = {known.front()};
  if (const auto all = std::ranges::find(study.policies, "all"); all != study.policies.end()) {
    study.policies.insert(study.policies.erase(all), known.begin(), known.end());
  }
  return study;
}

Result<> run_sim(const SimOptions& options) {
  const bool json = options.format == "json";
  GRIDFOLD_TRY(check_format(options.format, {"table", "json"}));
  GRIDFOLD_ASSIGN(const sim::Study study, study_of(options));
  const bool plot = !options.plot_file.empty();
  const bool gantt = !options.gantt_file.empty();
  if (sim::is_of_reservations(study)) {
    if (plot || gantt)
      return fail(Errc::usage, "reservations are compared only in figures; leave out --plot and --gantt");
    GRIDFOLD_ASSIGN(const auto methods, sim::compare_methods(study));
    return write_output(json ? sim::to_json(study, methods) : sim::to_table(study, methods));
  }
  if (plot) GRIDFOLD_TRY(check_output_file(options.plot_file, kChart));
  if (gantt) GRIDFOLD_TRY(check_output_file(options.gantt_file, kChart));

  std::vector<sim::GanttPanel> panels;
  Activity activity("simulating");
  const auto keep_first_seed = [&](const sim::Series& series, const sim::Model& model, const sim::Outcome& outcome) {
    activity.set(fmt::format("simulating: seed {} of {}", series.runs.size(), study.seeds));
    const std::string value = series.value.empty() ? "" : fmt::format(" at {}={}", study.sweep.key, series.value);
    if (gantt && series.runs.size() == 1) panels.push_back({series.policy + value, model.nodes, outcome});
  };
  GRIDFOLD_ASSIGN(const std::vector<sim::Series> results, sim::run_study(study, keep_first_seed));
  activity.end();
  if (plot) GRIDFOLD_TRY(write_output_file(options.plot_file, kChart, sim::draw_plot(study, results)));
  if (gantt) GRIDFOLD_TRY(write_output_file(options.gantt_file, kChart, sim::draw_gantt(panels)));
  return write_output(json ? sim::to_json(study, results) : sim::to_table(study, results));
}

}  // namespace

Command sim_command() {
  const auto options = std::make_shared<SimOptions>();
  sim::Study& study = options->study;
  return {.name = "sim",
          .summary = "Simulate a job on a made-up fleet, and compare policies",
          .examples = {"gridfold sim scenarios/mixed.toml --policy all --seeds 20",
                       "gridfold sim scenarios/tier1.toml --sweep task_mb=1,2,4,8 --plot sweep.svg"},
          .options = {{"FILE", "", "The scenario, a TOML file", &options->file, true},
                      {"--policy", "P", "A policy to run, or all; may be repeated", &study.policies},
                      {"--seeds", "N", "Run each policy on so many seeds (1)", &study.seeds},
                      {"--seed", "N", "The first seed (1)", &study.first_seed},
                      {"--set", "KEY=VALUE", "Override a key of the scenario; may be repeated", &study.settings},
                      {"--sweep", "KEY=A,B,...", "Try each value of a key, or of policy.OPTION", &options->sweep},
                      {"--plot", "FILE", "Draw the comparison or the sweep, as SVG", &options->plot_file},
                      {"--gantt", "FILE", "Draw the first seed's runs and transfers, as SVG", &options->gantt_file},
                      {"--format", "FORMAT", "table (the default) or json", &options->format}},
          .run = [options] { return run_sim(*options); }};
}

}  // namespace gridfold::cli
