#include "tools/sim/reservation_study.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <random>
#include <sstream>

#include "agent/api/text_grid.hpp"
#include "agent/node/files.hpp"
#include "agent/node/toml_reader.hpp"
#include "coordinator/standing/method.hpp"

namespace gridfold::sim {
namespace {

constexpr std::int64_t kMaxReservingNodes = 2000;  // With the next, it bounds a placement at seconds.
constexpr std::int64_t kMaxMadeUp = 100'000;
constexpr std::int64_t kMaxUnits = 1'000'000'000;

constexpr auto kMethodColumns =
    std::to_array<std::pair<const char*, double MethodFigures::*>>({{"over_bound", &MethodFigures::over_bound},
                                                                    {"over_mean", &MethodFigures::over_mean},
                                                                    {"imbalance", &MethodFigures::imbalance},
                                                                    {"hand_overs", &MethodFigures::hand_overs},
                                                                    {"refused", &MethodFigures::refused}});

struct ReservationSet {
  standing::Problem logged;
  std::int64_t heavy = 0;
  std::int64_t light = 0;
};

// In the Standard Workload Format a job's first fields are its number, submission, wait, run time and processors.
Result<std::vector<standing::Reservation>> read_job_log(const std::filesystem::path& file) {
  GRIDFOLD_ASSIGN(const std::string text, read_small_file(file));
  std::istringstream lines(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  std::vector<standing::Reservation> jobs;
  std::size_t number = 0;
  for (std::string line; ++number, std::getline(lines, line);) {
    const std::size_t first = line.find_first_not_of(" \t\r");
    if (first == std::string::npos || line[first] == ';') continue;
    std::istringstream fields(line);
    std::array<std::int32_t, 5> got{};
    for (std::int32_t& field : got) fields >> field;
    if (!fields) {
      return fail(Errc::bad_input, "{}:{}: a job in the Standard Workload Format begins with five whole numbers",
                  file.string(), number);
    }
    const auto [job, submitted, wait, run, processors] = got;
    const std::int64_t start = std::int64_t{submitted} + std::max(wait, 0);
    if (run > 0 && processors > 0) jobs.push_back({start, start + run, processors});
  }
  if (jobs.empty()) return fail(Errc::bad_input, "{} has no job that ran", file.string());
  return jobs;
}

Result<ReservationSet> read_set(const Study& study, const std::string& value) {
  std::vector<std::string> settings = study.settings;
  if (!study.sweep.key.empty()) settings.push_back(study.sweep.key + '=' + value);
  GRIDFOLD_ASSIGN(const TomlReader top, TomlReader::open(study.file, settings));
  const TomlReader table = top.table("reservations");
  const auto nodes = static_cast<std::size_t>(table.integer("nodes", 1, kMaxReservingNodes).value_or(8));
  ReservationSet set{{{}, std::vector(nodes, table.integer("capacity", 1, kMaxUnits).value_or(16))},
                     table.integer("heavy", 0, kMaxMadeUp).value_or(0),
                     table.integer("light", 0, kMaxMadeUp).value_or(0)};
  const std::optional<std::string> log = table.text("log");
  if (!log && set.heavy + set.light == 0) table.refuse("log", "is missing; give it, or heavy or light");
  GRIDFOLD_TRY(top.finish());
  if (!log) return set;
  GRIDFOLD_ASSIGN(set.logged.reservations, read_job_log(study.file.parent_path() / *log));
  return set;
}

// Within 30 days: a heavy one takes 4 to 8 units for 10 to 30 days, and a light one 1 or 2 for up to a day.
standing::Problem problem_of(const ReservationSet& set, std::uint64_t seed) {
  std::mt19937_64 dice(seed);
  const auto between = [&dice](std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(dice() % static_cast<std::uint64_t>(high - low + 1));
  };
  standing::Problem problem = set.logged;
  for (std::int64_t made = 0; made < set.heavy + set.light; ++made) {
    const bool is_heavy = made < set.heavy;
    const std::int64_t hours = is_heavy ? between(240, 720) : between(1, 24);
    const std::int64_t start = between(0, 720 - hours);
    problem.reservations.push_back({start * 3600, (start + hours) * 3600, is_heavy ? between(4, 8) : between(1, 2)});
  }
  return problem;
}

void add_run(MethodFigures& means, const standing::Problem& problem, const standing::Placement& placement,
             double runs) {
  const auto [least, most] = std::ranges::minmax(placement.loads);
  means.over_bound += most / problem.bound() / runs;
  means.over_mean += most / problem.mean_load() / runs;
  means.imbalance += (most - least) / problem.mean_load() / runs;
  means.hand_overs += static_cast<double>(placement.hand_overs) / runs;
  means.refused += static_cast<double>(placement.refused.size()) / runs;
}

}  // namespace

bool is_of_reservations(const Study& study) {
  const Result<TomlReader> top = TomlReader::open(study.file);
  return top && top->has_table("reservations");
}

Result<std::vector<MethodFigures>> compare_methods(const Study& study) {
  std::vector<std::string> names = study.policies;
  if (names.empty() || std::ranges::count(names, "all") > 0) {
    names = {"round-robin", "lpt", "reactive"};
    for (const int fineness : {1, 2, 4, 8, 16}) names.push_back(fmt::format("prepartition:k={}", fineness));
  }
  std::vector<MethodFigures> results;
  for (const std::string& value : study.sweep.values) {
    GRIDFOLD_ASSIGN(const ReservationSet set, read_set(study, value));
    for (const std::string& name : names) {
      GRIDFOLD_ASSIGN(const standing::ChosenMethod method, standing::find_method(name));
      results.push_back({method.text(), value});
      for (std::uint64_t run = 0; run < study.seeds; ++run) {
        const standing::Problem problem = problem_of(set, study.first_seed + run);
        add_run(results.back(), problem, method.place(problem), study.seeds);
      }
    }
  }
  return results;
}

std::string to_table(const Study& study, const std::vector<MethodFigures>& results) {
  using Align = api::TextGrid::Align;
  api::TextGrid grid;
  if (!study.sweep.key.empty()) grid.add_column(study.sweep.key, Align::right);
  grid.add_column("method", Align::left);
  for (const auto& [name, figure] : kMethodColumns) grid.add_column(name, Align::right);
  for (const MethodFigures& means : results) {
    if (!study.sweep.key.empty()) grid.add_cell(means.value);
    grid.add_cell(means.method);
    for (const auto& [name, figure] : kMethodColumns) grid.add_cell(fmt::format("{:.3f}", means.*figure));
  }
  std::string text;
  grid.drain(text);
  return text;
}

std::string to_json(const Study& study, const std::vector<MethodFigures>& results) {
  nlohmann::ordered_json json{{"seeds", study.seeds}};
  for (const MethodFigures& means : results) {
    nlohmann::ordered_json& row = json["results"].emplace_back();
    row["method"] = means.method;
    if (!study.sweep.key.empty()) row[study.sweep.key] = means.value;
    for (const auto& [name, figure] : kMethodColumns) row[name] = means.*figure;
  }
  return json.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + '\n';
}

}  // namespace gridfold::sim
