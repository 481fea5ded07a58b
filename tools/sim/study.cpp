#include "tools/sim/study.hpp"

#include <algorithm>

#include "tools/lab/scenario_file.hpp"

namespace gridfold::sim {
namespace {

constexpr std::string_view kOptionPrefix = "policy.";

std::string policy_at(const Sweep& sweep, const Series& series) {
  if (!sweep.key.starts_with(kOptionPrefix)) return series.policy;
  const char joint = series.policy.find(':') == std::string::npos ? ':' : ',';
  return fmt::format("{}{}{}={}", series.policy, joint, sweep.key.substr(kOptionPrefix.size()), series.value);
}

Result<Model> model_at(const Study& study, const std::string& value, std::uint64_t seed) {
  lab::Reading reading{lab::Use::sim, seed, study.settings};
  if (!study.sweep.key.empty() && !study.sweep.key.starts_with(kOptionPrefix)) {
    reading.settings.push_back(study.sweep.key + '=' + value);
  }
  GRIDFOLD_ASSIGN(lab::Scenario scenario, lab::read_scenario(study.file, reading));
  return Model(std::move(scenario), seed);
}

Result<> run_seed(const Study& study, std::uint64_t seed, std::span<Series> policies, const OnRun& on_run) {
  GRIDFOLD_ASSIGN(const Model model, model_at(study, policies.front().value, seed));
  for (Series& series : policies) {
    const std::string policy = policy_at(study.sweep, series);
    const Result<Outcome> outcome = simulate(model, policy);
    if (!outcome && outcome.error().code == Errc::usage) return Failure(outcome.error());
    if (!outcome) return fail(Errc::bad_input, "{} on seed {}: {}", policy, seed, outcome.error().message);
    series.runs.push_back(outcome->figures);
    if (on_run) on_run(series, model, *outcome);
  }
  return {};
}

}  // namespace

Result<Sweep> parse_sweep(std::string_view text) {
  const std::size_t equals = text.find('=');
  Sweep sweep{std::string(text.substr(0, equals))};
  if (equals != std::string_view::npos) {
    int depth = 0;  // A range such as {uniform=[1,2]} is one value.
    for (const char letter : text.substr(equals + 1)) {
      depth += int{letter == '{' || letter == '['} - int{letter == '}' || letter == ']'};
      letter == ',' && depth == 0 ? void(sweep.values.emplace_back()) : sweep.values.back().push_back(letter);
    }
  }
  if (sweep.key.empty() || std::ranges::any_of(sweep.values, &std::string::empty)) {
    return fail(Errc::usage, "--sweep takes a key and its values, such as task_mb=1,2,4 or policy.m=0.1,0.5");
  }
  return sweep;
}

double Series::worst_over_bound() const { return std::ranges::max(runs, {}, &Figures::over_bound).over_bound(); }

// Seed by seed, so that a bad value or policy shows at once.
Result<std::vector<Series>> run_study(const Study& study, const OnRun& on_run) {
  std::vector<Series> all;
  for (const std::string& value : study.sweep.values) {
    for (const std::string& policy : study.policies) all.push_back({policy, value});
  }
  const std::size_t policies = study.policies.size();
  for (std::uint64_t run = 0; run < study.seeds; ++run) {
    for (std::size_t first = 0; first < all.size(); first += policies) {
      GRIDFOLD_TRY(run_seed(study, study.first_seed + run, std::span(all).subspan(first, policies), on_run));
    }
  }
  return all;
}

}  // namespace gridfold::sim
