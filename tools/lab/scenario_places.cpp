// Puts a scenario's nodes at the places of a latency matrix or a grid, and finds the round trips between them.
#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <queue>
#include <set>

#include "agent/ingest/names.hpp"
#include "schema/letter_case.hpp"
#include "schema/text.hpp"
#include "tools/lab/pandapower.hpp"
#include "tools/lab/scenario_parts.hpp"

namespace gridfold::lab {
namespace {

constexpr double kUnknown = std::numeric_limits<double>::infinity();
constexpr double kMaxCoreRttMs = 60'000;  // More is taken for a wrong unit.
constexpr double kDefaultHopMs = 1;
constexpr double kFibreMsPerKm = 0.01;  // There and back, at two thirds of the speed of light.

// Places in the order in which their file first names them, and the round trips that it gives, both ways.
class Places {
 public:
  std::size_t add(const std::string& name) {
    const auto [entry, is_new] = numbers_.try_emplace(name, names_.size());
    if (is_new) {
      names_.push_back(name);
      edges_.emplace_back();
    }
    return entry->second;
  }

  void connect(std::size_t one, std::size_t other, double rtt_ms) {
    edges_[one].emplace_back(rtt_ms, other);
    edges_[other].emplace_back(rtt_ms, one);
  }

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] std::optional<std::size_t> find(const std::string& name) const {
    const auto found = numbers_.find(name);
    return found == numbers_.end() ? std::nullopt : std::optional(found->second);
  }

  // To every place, the mean of the pair's measurements. A pair without any gets the median of those from `from`.
  [[nodiscard]] std::vector<double> measured_from(std::size_t from) const {
    std::vector<Edge> edges = edges_[from];
    std::vector<double> rtts(names_.size(), kUnknown);
    if (!edges.empty()) {
      const auto middle = edges.begin() + std::ssize(edges) / 2;
      std::ranges::nth_element(edges, middle);
      std::ranges::fill(rtts, middle->first);
    }
    std::vector<int> counts(names_.size());
    for (const auto& [rtt_ms, to] : edges) rtts[to] += (rtt_ms - rtts[to]) / ++counts[to];
    rtts[from] = 0;
    return rtts;
  }

  // To every place, along the quickest path (Dijkstra's algorithm).
  [[nodiscard]] std::vector<double> routed_from(std::size_t from) const {
    std::vector<double> rtts(names_.size(), kUnknown);
    std::priority_queue<Edge, std::vector<Edge>, std::greater<>> nearest;
    nearest.emplace(rtts[from] = 0, from);
    while (!nearest.empty()) {
      const auto [so_far, place] = nearest.top();
      nearest.pop();
      if (so_far > rtts[place]) continue;
      for (const auto& [rtt_ms, to] : edges_[place]) {
        if (so_far + rtt_ms < rtts[to]) nearest.emplace(rtts[to] = so_far + rtt_ms, to);
      }
    }
    return rtts;
  }

 private:
  using Edge = std::pair<double, std::size_t>;

  std::vector<std::string> names_;
  std::map<std::string, std::size_t> numbers_;
  std::vector<std::vector<Edge>> edges_;
};

// One [latency] or [[topology]] table.
struct DataTable {
  DataTable(const TomlReader& table, std::size_t fewest_columns)
      : file(table.text("file").value_or("")), columns(table.texts("columns")) {
    if (file.empty()) table.refuse("file", "is missing");
    if (!columns.empty() && (columns.size() < fewest_columns || columns.size() > 3)) {
      table.refuse("columns", R"(must name the two ends and the value, such as ["from", "to", "value"])");
      columns.clear();
    }
  }

  std::string file;
  std::vector<std::string> columns;
};

Result<> add_latencies(const ScenarioSource& source, const TomlReader& table, Places& places) {
  const DataTable data(table, 3);
  const std::string unit = table.text("unit").value_or("ms");
  if (unit != "ms" && unit != "s") table.refuse("unit", R"(must be "ms" or "s")");
  const auto add = [&, scale = unit == "s" ? 1000 : 1](std::size_t from, std::size_t to, double value) {
    if (value > 0 && from != to) places.connect(from, to, value * scale);
  };
  if (data.columns.empty()) {
    GRIDFOLD_ASSIGN(const auto matrix, read_matrix(source.folder / data.file));
    for (std::size_t row = 0; row < matrix.size(); ++row) places.add(std::to_string(row + 1));
    for (std::size_t from = 0; from < matrix.size(); ++from) {
      for (std::size_t to = 0; to < matrix.size(); ++to) add(from, to, matrix[from][to]);
    }
    return {};
  }
  GRIDFOLD_ASSIGN(const auto rows, read_pairs(source.folder / data.file, data.columns));
  for (const PairRow& row : rows) {
    const std::size_t from = places.add(row.from);
    add(from, places.add(row.to), row.value);
  }
  return {};
}

Result<> add_branches(const ScenarioSource& source, const TomlReader& table, Places& places) {
  DataTable data(table, 2);
  const double hop_ms = table.number("hop_ms", 0, kMaxRttMs).value_or(kDefaultHopMs);
  const std::filesystem::path file = source.folder / data.file;
  const bool is_json = lower_case(file.extension().string()) == ".json";
  if (is_json && !data.columns.empty()) table.refuse("columns", "is for CSV files; leave it out");
  if (data.columns.empty()) data.columns = {"from_bus", "to_bus"};
  GRIDFOLD_ASSIGN(const auto rows, is_json ? read_pandapower(file) : read_pairs(file, data.columns));
  for (const PairRow& row : rows) {
    const std::size_t from = places.add(row.from);
    places.connect(from, places.add(row.to), hop_ms + row.value * kFibreMsPerKm);
  }
  return {};
}

// Where each node is: at the place that it names, or else at the first that no other has. Empty after a fault.
std::vector<std::size_t> settle(const std::vector<TomlReader>& node_tables, const Places& places) {
  std::vector<std::optional<std::size_t>> named;
  for (const TomlReader& table : node_tables) {
    const auto name = table.text("place");
    named.push_back(name ? places.find(*name) : std::nullopt);
    if (!name || named.back()) continue;
    table.refuse("place", places.names().empty()
                              ? "needs a [latency] or a [topology]"
                              : fmt::format("is {}; {}", *name, suggest(*name, places.names(), "places")));
    return {};
  }
  const std::set taken(named.begin(), named.end());
  std::vector<std::size_t> homes;
  std::size_t next = 0;
  for (const std::optional<std::size_t> place : named) {
    while (taken.contains(next)) ++next;
    if (!place && next == places.names().size()) {
      if (next > 0) node_tables[homes.size()].refuse("count", fmt::format("makes more nodes than the {} places", next));
      return {};
    }
    homes.push_back(place ? *place : next++);
  }
  return homes;
}

}  // namespace

void read_core(const ScenarioSource& source, const std::vector<TomlReader>& node_tables, Scenario& scenario) {
  Places places;
  const auto add_file = [&](const TomlReader& table, auto add) {
    const Result<> added = add(source, table, places);
    if (!added) table.refuse("file", "is of no use: " + added.error().message);
  };
  const bool measured = source.top.has("latency");
  if (measured) add_file(source.top.table("latency"), add_latencies);
  const bool one_file = source.top.has_table("topology");
  for (const TomlReader& table : one_file ? std::vector{source.top.table("topology")} : source.top.tables("topology")) {
    if (measured) source.top.refuse("topology", "and [latency] both give the round trips; keep one");
    add_file(table, add_branches);
  }
  for (const TomlReader& table : node_tables) std::ignore = table.has("place");  // Known, whatever `settle` refuses.

  const std::vector<std::size_t> homes = settle(node_tables, places);
  const std::string_view key = measured ? "latency" : "topology";
  scenario.core_rtt_ms.reserve(homes.size() * homes.size());
  for (const std::size_t from : homes) {
    const std::vector<double> rtts = measured ? places.measured_from(from) : places.routed_from(from);
    for (const std::size_t to : homes) {
      if (rtts[to] <= kMaxCoreRttMs) {
        scenario.core_rtt_ms.push_back(static_cast<float>(rtts[to]));
        continue;
      }
      const std::string problem = std::isinf(rtts[to]) ? "no way" : "over a minute (is the unit right?)";
      return source.top.refuse(
          key, fmt::format("gives {} from {} to {}", problem, places.names()[from], places.names()[to]));
    }
  }
}

}  // namespace gridfold::lab
