#include "tools/cli/status_text.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "agent/api/copy_status.hpp"
#include "agent/api/printable.hpp"
#include "agent/api/text_grid.hpp"
#include "schema/text.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/status_sources.hpp"

namespace gridfold::cli {
namespace {

using api::TextGrid;
using Align = TextGrid::Align;

constexpr std::size_t kMaxNodesInFigures = 12;  // A wider matrix of figures wraps, so it becomes a map of digits.
constexpr std::size_t kMaxMapSide = 100;        // Beyond this, one digit stands for the worst link of a group.

struct Measure {
  std::string_view title;
  std::optional<double> (*of)(const LinkStatus&);
  std::array<double, 9> steps;  // Where the map's digits 1 to 9 begin.
  bool higher_is_worse;
};

constexpr Measure kRoundTrip{"Round trip in ms",
                             [](const LinkStatus& link) { return std::optional(to_seconds(link.round_trip) * 1000); },
                             {1, 5, 10, 25, 50, 100, 250, 500, 1000},
                             true};
constexpr Measure kBandwidth{
    "Bandwidth in MB/s",
    [](const LinkStatus& link) { return link.rate ? std::optional(link.rate->value / kMegabyte) : std::nullopt; },
    {0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100},
    false};

// Measured values by row and column, where each of those stands for `group` nodes in the order listed.
using Matrix = std::map<std::pair<std::size_t, std::size_t>, double>;

Matrix measured(const FleetStatus& status, const Measure& measure, std::size_t group) {
  std::map<std::string_view, std::size_t> places;
  for (std::size_t node = 0; node < status.nodes.size(); ++node) places[status.nodes[node].name] = node / group;
  Matrix matrix;
  for (const LinkStatus& link : status.links) {
    const std::optional<double> value = measure.of(link);
    if (!value || !places.contains(link.from) || !places.contains(link.to)) continue;
    double& worst = matrix.try_emplace({places[link.from], places[link.to]}, *value).first->second;
    worst = measure.higher_is_worse ? std::max(worst, *value) : std::min(worst, *value);
  }
  return matrix;
}

std::string figure(double value) { return value < 99.5 ? fmt::format("{:.2g}", value) : fmt::format("{:.0f}", value); }

void append_figures(std::string& out, const std::vector<NodeStatus>& nodes, const Matrix& matrix) {
  TextGrid grid;
  grid.add_column("from \\ to", Align::left);
  for (const NodeStatus& node : nodes) grid.add_column(node.name, Align::right);
  for (std::size_t from = 0; from < nodes.size(); ++from) {
    grid.add_cell(nodes[from].name);
    for (std::size_t to = 0; to < nodes.size(); ++to) {
      const auto found = matrix.find({from, to});
      grid.add_cell(from == to ? "" : found == matrix.end() ? "." : figure(found->second));
    }
  }
  grid.drain(out);
}

void append_map(std::string& out, const std::vector<NodeStatus>& nodes, const Matrix& matrix, const Measure& measure,
                std::size_t group) {
  out += "0 is below " + figure(measure.steps.front());
  for (std::size_t step = 0; step < measure.steps.size(); ++step) {
    out += fmt::format(", {} from {}", step + 1, figure(measure.steps[step]));
  }
  out += group > 1 ? fmt::format("\nEach digit is the worst link between two groups of {} nodes\n", group) : "\n";

  const std::size_t side = (nodes.size() + group - 1) / group;
  std::string ruler;
  for (std::size_t place = 0; place < side; place += 10) ruler += fmt::format("{:<10}", place * group + 1);
  ruler.erase(ruler.find_last_not_of(' ') + 1);
  std::vector<std::string> rows(side, std::string(side, '.'));
  for (const auto& [place, value] : matrix) {
    rows[place.first][place.second] =
        static_cast<char>('0' + (std::ranges::upper_bound(measure.steps, value) - measure.steps.begin()));
  }

  TextGrid grid;
  grid.add_column("#", Align::right);
  grid.add_column("from \\ to #", Align::left);
  grid.add_column(ruler, Align::left);
  for (std::size_t place = 0; place < side; ++place) {
    grid.add_cell(std::to_string(place * group + 1));
    grid.add_cell(nodes[place * group].name);
    grid.add_cell(rows[place]);
  }
  grid.drain(out);
}

void append_links(std::string& out, const FleetStatus& status, const Measure& measure) {
  const std::size_t group = (status.nodes.size() + kMaxMapSide - 1) / kMaxMapSide;
  const Matrix matrix = measured(status, measure, group);
  if (matrix.empty()) return;
  out += fmt::format("\n{} (. is not measured)\n", measure.title);
  if (status.nodes.size() <= kMaxNodesInFigures) {
    append_figures(out, status.nodes, matrix);
  } else {
    append_map(out, status.nodes, matrix, measure, group);
  }
}

std::string speeds_of(const Vitals& vitals) {
  std::string text = vitals.calibrated.value > 0 ? fmt::format("base {}/s", format_bytes(vitals.calibrated.value)) : "";
  for (const auto& [kind, speed] : vitals.speeds) {
    text += fmt::format("{}{} {}/s", text.empty() ? "" : ", ", kind, format_bytes(speed.value));
  }
  return text;
}

std::string vote_of(const NodeStatus& node, const FleetStatus& status) {
  const std::string vote = node.name == status.coordinator ? "coordinator" : node.voter ? "voter" : "";
  return node.pinned ? vote + (vote.empty() ? "pinned" : ", pinned") : vote;
}

void append_gaps(std::string& out, const FleetStatus& status) {
  for (const NodeStatus& node : status.nodes) {
    if (!node.gap) continue;
    api::append_printable(
        out += '\n', fmt::format("{} was restored from a backup, and may lack what it took in from {} to {}", node.name,
                                 node.gap->first, node.gap->second));
    out += '\n';
  }
}

void append_nodes(std::string& out, const FleetStatus& status) {
  TextGrid grid;
  for (const char* heading : {"node", "state", "role", "vote", "address", "site"})
    grid.add_column(heading, Align::left);
  grid.add_column("threads", Align::right);
  for (const char* heading : {"cpu", "memory", "disk"}) grid.add_column(heading, Align::right);
  grid.add_column("speed", Align::left);
  for (const NodeStatus& node : status.nodes) {
    grid.add_cell(node.name);
    grid.add_cell(node.cloned ? "CLONED" : node.up ? "up" : "DOWN");
    grid.add_cell(node.role);
    grid.add_cell(vote_of(node, status));
    grid.add_cell(node.address.empty() && status.nodes.size() > 1 ? "dials out" : node.address);
    grid.add_cell(node.vitals ? node.vitals->site : "");
    grid.add_cell(node.vitals ? std::to_string(node.vitals->slots) : "");
    const MachineLoad load = node.vitals ? node.vitals->load : MachineLoad();
    for (const double share : {load.cpu, load.memory, load.disk}) {
      grid.add_cell(load == MachineLoad() ? "" : fmt::format("{:.0f}%", 100 * share));
    }
    grid.add_cell(node.vitals ? speeds_of(*node.vitals) : "");
  }
  grid.drain(out += '\n');
}

void append_link_notes(std::string& out, const FleetStatus& status) {
  std::string notes;
  const auto add = [&](const NodeStatus& node, std::string_view note) {
    api::append_printable(notes, fmt::format("{}: {}", node.name, note));
    notes += '\n';
  };
  for (const NodeStatus& node : status.nodes) {
    if (!node.link_fault.empty()) add(node, node.link_fault);
    if (node.vitals && node.vitals->allowance) add(node, describe(*node.vitals->allowance));
  }
  if (!notes.empty()) out += '\n' + notes;
}

void append_holdings(std::string& out, const FleetStatus& status) {
  std::multimap<std::string_view, std::pair<std::string_view, const Holding*>> by_table;
  for (const NodeStatus& node : status.nodes) {
    if (!node.vitals) continue;
    for (const Holding& held : node.vitals->holdings) by_table.insert({held.table, {node.name, &held}});
  }
  if (by_table.empty()) return;

  TextGrid grid;
  for (const char* heading : {"table", "node"}) grid.add_column(heading, Align::left);
  for (const char* heading : {"rows", "size"}) grid.add_column(heading, Align::right);
  for (const auto& [table, share] : by_table) {
    grid.add_cell(table);
    grid.add_cell(share.first);
    grid.add_cell(format_count(share.second->rows));
    grid.add_cell(format_bytes(static_cast<double>(share.second->bytes)));
  }
  grid.drain(out += '\n');
}

void append_copies(std::string& out, const FleetStatus& status) {
  std::multimap<std::pair<std::string_view, std::string_view>, std::pair<std::string_view, const KeptCopy*>> by_table;
  std::string outstanding;
  for (const NodeStatus& node : status.nodes) {
    if (!node.vitals) continue;
    for (const KeptCopy& copy : node.vitals->kept) by_table.insert({{copy.table, copy.origin}, {node.name, &copy}});
    for (const Holding& held : node.vitals->holdings) {
      if (held.copying.empty()) continue;
      api::append_printable(outstanding, fmt::format("Copies of {} on {}: {}", held.table, node.name, held.copying));
      outstanding += '\n';
    }
  }
  TextGrid grid;
  for (const char* heading : {"copy of", "from", "kept by", "as of"}) grid.add_column(heading, Align::left);
  for (const char* heading : {"rows", "size"}) grid.add_column(heading, Align::right);
  for (const auto& [source, place] : by_table) {
    const auto& [keeper, copy] = place;
    for (const std::string_view name : {source.first, source.second, keeper}) grid.add_cell(name);
    grid.add_cell(as_of_text(*copy));
    grid.add_cell(format_count(copy->rows));
    grid.add_cell(format_bytes(static_cast<double>(copy->bytes)));
  }
  if (!by_table.empty()) grid.drain(out += '\n');
  if (!outstanding.empty()) out += '\n' + outstanding;
}

std::string headline(const FleetStatus& status) {
  if (status.nodes.size() == 1 && status.nodes.front().address.empty()) return status.self + " is in no cluster";
  const auto up = std::ranges::count_if(status.nodes, &NodeStatus::up);
  const std::string leader = status.coordinator
                                 ? fmt::format("{} coordinates (term {})", *status.coordinator, status.term)
                                 : fmt::format("no coordinator, so this is only what {} knows", status.self);
  return fmt::format("{} of {} up; {}", up, counted(status.nodes.size(), "node"), leader);
}

}  // namespace

std::string status_text(const FleetStatus& status) {
  std::string text;
  api::append_printable(text, headline(status));
  text += '\n';
  append_nodes(text, status);
  append_link_notes(text, status);
  append_gaps(text, status);
  append_holdings(text, status);
  append_copies(text, status);
  append_sources(text, status);
  append_links(text, status, kRoundTrip);
  append_links(text, status, kBandwidth);
  return text;
}

Result<> write_status(const FleetStatus& status) {
  return write_highlighted(status_text(status), {{"DOWN", Paint::red}, {"CLONED", Paint::red}});
}

}  // namespace gridfold::cli
