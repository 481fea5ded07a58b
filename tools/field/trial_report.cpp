#include "tools/field/trial_report.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "agent/ingest/names.hpp"
#include "schema/text.hpp"
#include "tools/field/trial_charts.hpp"
#include "tools/sim/svg.hpp"

namespace gridfold::field {
namespace {

using sim::xml_text;

constexpr std::string_view kReportHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>gridfold field trial</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: white; max-width: 1000px; margin: 32px auto; padding: 0 20px }
h1 { font-size: 26px; margin: 0 }
h2 { font-size: 18px; margin: 36px 0 2px; padding-top: 14px; border-top: 1px solid #ddd }
p { margin: 4px 0 14px }
.note { color: #666 }
.verdict { font-size: 18px; margin-top: 18px }
.good, .bad { padding: 8px 14px; border-left: 4px solid #009e73; background: #eef8f4; overflow-wrap: anywhere }
.bad { border-color: #b2182b; background: #fcefef }
pre { background: #f5f6f8; padding: 12px 14px; font-size: 13px; white-space: pre-wrap; overflow-wrap: anywhere }
.side { display: flex; flex-wrap: wrap; gap: 16px 36px; margin: 14px 0; align-items: start }
svg { max-width: 100%; height: auto; break-inside: avoid }
.wide { overflow-x: auto; max-width: 100% }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap }
th, td { padding: 5px 12px; text-align: right; border-bottom: 1px solid #e6e6e6 }
th:first-child, td:first-child { text-align: left; padding-left: 0; font-weight: 600 }
th { color: #666; font-weight: 500; font-size: 13px }
.list { width: 100% }
.list tr > :last-child { padding-right: 0 }
.heat td { border: 2px solid white; min-width: 36px }
caption { text-align: left; font-weight: 600 }
summary { cursor: pointer; margin: 8px 0 }
</style>
)";

std::string html_row(std::string_view tag, std::span<const std::string> cells) {
  std::string row = "<tr>";
  for (const std::string& cell : cells) row += fmt::format("<{0}>{1}</{0}>", tag, xml_text(cell));
  return row + "</tr>\n";
}

std::string html_table(const TrialTable& table) {
  std::string html = "<div class=wide><table class=list>\n";
  for (const auto& row : table) html += html_row(&row == table.data() ? "th" : "td", row);
  return html + "</table></div>\n";
}

std::string section_head(std::string_view heading, std::string_view note) {
  return fmt::format("<h2>{}</h2>\n<p class=note>{}</p>\n", heading, xml_text(note));
}

std::string side_by_side(const std::vector<std::string>& parts) {
  std::string html = "<div class=side>\n";
  for (const std::string& part : parts) html += part;
  return html + "</div>\n";
}

std::string report_opening(const TrialRecord& trial) {
  std::string job;
  for (const std::string_view line : split_at(trial.job, '\n')) job += xml_text(line) + '\n';
  const JobReport& first = trial.warm_up;
  std::string html = fmt::format(
      "<h1>Field trial</h1>\n<p class=note>{}, asked at {}. {} in {} on {}.</p>\n<pre>{}</pre>\n<p "
      "class=verdict>{}</p>\n",
      trial.started, xml_text(trial.fleet.self), counted(first.rows_scanned, "row"), counted(first.tasks, "task"),
      counted(first.nodes.size(), "node"), job, xml_text(trial.verdict()));
  const std::vector<std::string> faults = trial.faults();
  for (const std::string& fault : faults) html += fmt::format("<p class=bad>The {}</p>\n", xml_text(fault));
  if (faults.empty() && !trial.runs.empty()) {
    html +=
        fmt::format("<p class=good>Every run gave the same answer, of {}.</p>\n", counted(first.result_rows, "row"));
  }
  return html;
}

TrialTable nodes_table(const FleetStatus& fleet) {
  TrialTable table{{"node", "state", "role", "site", "threads", "base speed", "rows held"}};
  for (const NodeStatus& node : fleet.nodes) {
    const Vitals vitals = node.vitals.value_or(Vitals());
    std::uint64_t rows = 0;
    for (const Holding& held : vitals.holdings) rows += held.rows;
    table.push_back({node.name,
                     !node.up                         ? "DOWN"
                     : node.name == fleet.coordinator ? "coordinator"
                                                      : "up",
                     node.role, vitals.site, std::to_string(vitals.slots), format_bytes(vitals.calibrated.value) + "/s",
                     format_count(rows)});
  }
  return table;
}

// `badness` is 0 for a link on a desk, and 1 for a radio.
std::string heat_cell(double value, double badness) {
  return fmt::format("<td style=\"background: rgb(213 94 0 / {:.2f})\">{:.{}f}</td>",
                     0.05 + 0.6 * std::clamp(badness, 0.0, 1.0), value,
                     value < 1    ? 2
                     : value < 10 ? 1
                                  : 0);
}

std::string delay_cell(const LinkStatus& link) {
  const double milliseconds = to_seconds(link.round_trip) * 1000;
  return heat_cell(milliseconds, std::log10(milliseconds) / 3);
}

std::string rate_cell(const LinkStatus& link) {
  if (!link.rate) return "<td></td>";
  const double megabytes = link.rate->value / kMegabyte;
  return heat_cell(megabytes, (2 - std::log10(megabytes)) / 4);
}

std::string heat_map(const FleetStatus& fleet, std::string_view caption, std::string (*cell_of)(const LinkStatus&)) {
  const auto nodes = std::span(fleet.nodes).first(std::min(fleet.nodes.size(), kMaxChartedNodes));
  std::map<std::pair<std::string_view, std::string_view>, const LinkStatus*> links;
  for (const LinkStatus& link : fleet.links) links[{link.from, link.to}] = &link;
  std::vector<std::string> headings{"from \\ to"};
  for (const NodeStatus& node : nodes) headings.push_back(node.name);
  std::string html =
      fmt::format("<div class=wide><table class=heat><caption>{}</caption>\n{}", caption, html_row("th", headings));
  for (const NodeStatus& from : nodes) {
    html += fmt::format("<tr><td>{}</td>", xml_text(from.name));
    for (const NodeStatus& to : nodes) {
      const auto link = links.find({from.name, to.name});
      html += link == links.end() ? "<td></td>" : cell_of(*link->second);
    }
    html += "</tr>\n";
  }
  return html + "</table></div>\n";
}

TrialTable runs_table(const TrialRecord& trial) {
  TrialTable table{
      {"policy", "run", "answer", "seconds", "locality", "bytes moved", "bytes sent", "merge", "backups", "retries"}};
  for (const TrialRun& run : trial.runs) {
    auto& row = table.emplace_back(std::vector<std::string>{run.policy, std::to_string(run.round),
                                                            !run.report              ? "FAILED"
                                                            : run.difference.empty() ? "same"
                                                                                     : "DIFFERS"});
    if (!run.report) continue;
    const JobReport& report = *run.report;
    row.insert(row.end(), {fmt::format("{:.3f}", seconds_taken(report)), fmt::format("{:.2f}", report.locality),
                           std::to_string(report.moved_bytes), std::to_string(report.network_bytes), report.merge,
                           std::to_string(report.backups), std::to_string(report.retries)});
  }
  return table;
}

}  // namespace

std::string trial_report(const TrialRecord& trial) {
  std::string html = std::string(kReportHead) + report_opening(trial);
  const bool is_cut = trial.fleet.nodes.size() > kMaxChartedNodes;
  if (const std::vector<PolicyRuns> policies = trial.by_policy(); !policies.empty()) {
    html += section_head("Time and traffic",
                         "A dot is a run, and a stroke the median. The policies took turns, with the cache off, after "
                         "one run to warm up.");
    html += side_by_side({draw_times(policies), draw_traffic(policies)}) + html_table(summary_table(trial));
    html += section_head(
        "Where the tasks ran",
        fmt::format("Means over the runs{}. A bar that ends short of its stroke is a node that was helped.",
                    is_cut ? fmt::format(", for the {} busiest nodes", kMaxChartedNodes) : ""));
    html += side_by_side(draw_placements(policies));
  }
  html += section_head(
      "The fleet",
      fmt::format(
          "As it had measured itself by the end. A darker link is a worse one, and an empty one is not measured{}.",
          is_cut ? fmt::format("; those of the first {} nodes are shown", kMaxChartedNodes) : ""));
  html += html_table(nodes_table(trial.fleet));
  if (!trial.fleet.links.empty()) {
    html += side_by_side(
        {heat_map(trial.fleet, "Round trip, ms", delay_cell), heat_map(trial.fleet, "Bandwidth, MB/s", rate_cell)});
  }
  return html +
         fmt::format("<h2>Every run</h2>\n<details><summary>{}, in the order run</summary>\n{}</details>\n</html>\n",
                     counted(trial.runs.size(), "run"), html_table(runs_table(trial)));
}

}  // namespace gridfold::field
