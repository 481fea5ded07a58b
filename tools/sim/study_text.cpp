#include "tools/sim/study_text.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "agent/api/text_grid.hpp"

namespace gridfold::sim {
namespace {

using Json = nlohmann::ordered_json;

double recomputed_bound(const Figures& run) { return run.recomputed_bound_s.value_or(run.bound_s); }
double over_recomputed(const Figures& run) {
  return recomputed_bound(run) > 0 ? run.makespan_s / recomputed_bound(run) : 1;
}

enum class Shown : std::uint8_t { always, in_json, after_slowdown };

struct Column {
  const char* name;
  std::function<double(const Figures&)> figure;
  Shown shown;
  int decimals = 3;
};

std::vector<Column> columns_for(const Series& series) {
  std::vector<Column> columns{
      {"makespan_s", &Figures::makespan_s, Shown::always, 2},
      {"locality", &Figures::locality, Shown::always},
      {"moved_mb", &Figures::moved_mb, Shown::always, 1},
      {"moved_share", &Figures::moved_share, Shown::always},
      {"bound_s", &Figures::bound_s, Shown::always, 2},
      {"recomputed_bound_s", recomputed_bound, Shown::after_slowdown, 2},
      {"over_recomputed", over_recomputed, Shown::after_slowdown},
      {"over_bound", &Figures::over_bound, Shown::always},
      {"tasks", &Figures::tasks, Shown::in_json},
      {"backups", &Figures::backups, Shown::in_json},
      {"input_mb", &Figures::input_mb, Shown::in_json},
      {"excess_mb", &Figures::excess_mb, Shown::in_json},
      {"network_mb", &Figures::network_mb, Shown::in_json},
  };
  if (series.runs.front().jobs > 1) {
    columns.insert(columns.begin(), {{"overloaded_s", &Figures::overloaded_s, Shown::always, 1},
                                     {"mean_job_s", &Figures::mean_job_s, Shown::always},
                                     {"slowest_job_s", &Figures::slowest_job_s, Shown::always, 2}});
  }
  if (!series.runs.front().recomputed_bound_s) {
    std::erase_if(columns, [](const Column& column) { return column.shown == Shown::after_slowdown; });
  }
  return columns;
}

// To a millionth: finer digits are the noise of rounding.
Json number(double value) {
  constexpr double kSteps = 1e6;
  return std::round(value * kSteps) / kSteps;
}

Json json_of(const Study& study, const Series& series) {
  Json object{{"policy", series.policy}};
  if (!study.sweep.key.empty()) {
    const Json value = Json::parse(series.value, nullptr, false);
    object["sweep"] = {{"key", study.sweep.key}, {"value", value.is_number() ? value : Json(series.value)}};
  }
  object["seeds"] = series.runs.size();
  const std::vector<Column> columns = columns_for(series);
  for (const Column& column : columns) object[column.name] = number(series.mean(column.figure));
  object["worst_over_bound"] = number(series.worst_over_bound());
  std::uint64_t seed = study.first_seed;
  for (const Figures& run : series.runs) {
    Json figures{{"seed", seed++}};
    for (const Column& column : columns) figures[column.name] = number(column.figure(run));
    object["runs"].push_back(std::move(figures));
  }
  return object;
}

}  // namespace

std::string to_table(const Study& study, std::span<const Series> results) {
  using Align = api::TextGrid::Align;
  std::vector<Column> columns = columns_for(results.front());
  std::erase_if(columns, [](const Column& column) { return column.shown == Shown::in_json; });
  const bool swept = !study.sweep.key.empty();
  api::TextGrid grid;
  if (swept) grid.add_column(study.sweep.key, Align::left);
  grid.add_column("policy", Align::left);
  for (const Column& column : columns) grid.add_column(column.name, Align::right);
  grid.add_column("worst", Align::right);
  for (const Series& series : results) {
    if (swept) grid.add_cell(series.value);
    grid.add_cell(series.policy);
    for (const Column& column : columns) {
      grid.add_cell(fmt::format("{:.{}f}", series.mean(column.figure), column.decimals));
    }
    grid.add_cell(fmt::format("{:.3f}", series.worst_over_bound()));
  }
  std::string text;
  grid.drain(text);
  return text;
}

std::string to_json(const Study& study, std::span<const Series> results) {
  Json all;
  for (const Series& series : results) all["results"].push_back(json_of(study, series));
  return (results.size() == 1 ? all["results"][0] : all).dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace gridfold::sim
