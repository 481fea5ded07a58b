#include "tools/field/trial_charts.hpp"

#include <algorithm>
#include <map>

#include "schema/text.hpp"
#include "tools/sim/plot.hpp"

namespace gridfold::field {
namespace {

constexpr double kChartWidth = 480;
constexpr double kChartRow = 24;
constexpr double kChartTop = 44;
constexpr double kChartLabelRoom = 84;
constexpr std::size_t kMaxLabelLetters = 24;

constexpr std::string_view kOwnColour = "#8fa9c4";
constexpr std::string_view kBorrowedColour = "#e69f00";

// Gives the x at which the plot may start.
double draw_row_names(sim::Svg& svg, std::vector<std::string> names) {
  std::size_t longest = 0;
  for (std::string& name : names) {
    if (name.size() > kMaxLabelLetters) name = name.substr(0, kMaxLabelLetters - 3) + "...";
    longest = std::max(longest, name.size());
  }
  const double left = sim::kLetterWidth * static_cast<double>(longest) + 16;
  double y = kChartTop;
  for (const std::string& name : names) svg.text({left - 10, std::exchange(y, y + kChartRow)}, name, sim::Anchor::end);
  return left;
}

double chart_bottom(std::size_t rows) { return kChartTop + kChartRow * (static_cast<double>(rows) - 0.5); }

// In the large unit where any run reaches one of it, else in thousandths.
std::string draw_runs(std::span<const PolicyRuns> policies, const RunFigure& figure, std::string_view title,
                      std::string_view large_unit, std::string_view small_unit) {
  const bool is_large =
      std::ranges::any_of(policies, [&](const PolicyRuns& runs) { return runs.sorted(figure).back() >= 1; });
  const auto in_units = [&](const JobReport& report) { return figure(report) * (is_large ? 1 : 1000); };
  const std::string_view unit = is_large ? large_unit : small_unit;
  std::vector<std::string> names;
  std::vector<sim::DotRow> rows;
  for (const PolicyRuns& runs : policies) {
    const double median = runs.median(in_units);
    names.push_back(runs.policy);
    rows.push_back({runs.sorted(in_units), median,
                    fmt::format("{:.{}f} {}", median,
                                median < 10    ? 2
                                : median < 100 ? 1
                                               : 0,
                                unit)});
  }
  sim::Svg svg;
  const double left = draw_row_names(svg, names);
  const std::string heading = fmt::format("{}, {}", title, unit);
  svg.text({left, 14}, heading, sim::Anchor::start, true);
  sim::draw_dots(svg, rows, 0, {left, kChartTop}, {kChartWidth - left - kChartLabelRoom, kChartRow});
  return svg.finish({kChartWidth, chart_bottom(rows.size()) + kChartRow}, heading);
}

struct MeanShare {
  double held = 0;
  double own = 0;
  double borrowed = 0;
  double busy_seconds = 0;

  [[nodiscard]] double extent() const { return std::max(held, own + borrowed); }
};
using MeanShares = std::map<std::string, MeanShare>;

MeanShares mean_shares(const PolicyRuns& runs) {
  MeanShares shares;
  const auto count = static_cast<double>(runs.reports.size());
  for (const JobReport* report : runs.reports) {
    for (const NodeShare& node : report->nodes) {
      MeanShare& share = shares[node.name];
      share.held += static_cast<double>(node.tasks_held) / count;
      share.own += static_cast<double>(node.tasks_run - node.tasks_borrowed) / count;
      share.borrowed += static_cast<double>(node.tasks_borrowed) / count;
      share.busy_seconds += node.busy_seconds / count;
    }
  }
  return shares;
}

std::string draw_placement(const std::string& policy, MeanShares shares, const std::vector<std::string>& nodes,
                           double most) {
  sim::Svg svg;
  const double left = draw_row_names(svg, nodes);
  const sim::Scale scale{0, most * 1.05, left, kChartWidth - kChartLabelRoom - 20};
  const double bottom = chart_bottom(nodes.size());
  svg.text({left, 14}, policy, sim::Anchor::start, true);
  svg.text({kChartWidth - 8, 14}, "busy", sim::Anchor::end);
  svg.x_axis(scale, kChartTop - kChartRow / 2, bottom);
  double y = kChartTop;
  for (const std::string& node : nodes) {
    const MeanShare& share = shares[node];
    svg.box({left, y - 7}, {scale(share.own) - left, 14}, kOwnColour,
            fmt::format("{}: {:.1f} of its own", node, share.own));
    svg.box({scale(share.own), y - 7}, {scale(share.borrowed) - left, 14}, kBorrowedColour,
            fmt::format("{}: {:.1f} for others", node, share.borrowed));
    svg.line({scale(share.held), y - 10}, {scale(share.held), y + 10}, sim::kInk, 2);
    svg.text({kChartWidth - 8, y}, format_duration(from_seconds(share.busy_seconds)), sim::Anchor::end);
    y += kChartRow;
  }
  const double key_y = bottom + 34;
  const double x = svg.key({svg.key({left, key_y}, kOwnColour, "its own tasks"), key_y}, kBorrowedColour, "others'");
  svg.line({x, key_y - 7}, {x, key_y + 7}, sim::kInk, 2);
  svg.text({x + 8, key_y}, "tasks held");
  return svg.finish({kChartWidth, key_y + 14}, "Where tasks ran under " + policy);
}

}  // namespace

std::string draw_times(std::span<const PolicyRuns> policies) {
  return draw_runs(policies, seconds_taken, "Time", "s", "ms");
}

std::string draw_traffic(std::span<const PolicyRuns> policies) {
  const auto megabytes = [](const JobReport& report) { return static_cast<double>(report.network_bytes) / kMegabyte; };
  return draw_runs(policies, megabytes, "Sent between nodes", "MB", "kB");
}

std::vector<std::string> draw_placements(std::span<const PolicyRuns> policies) {
  std::map<std::string, double> extents;
  for (const PolicyRuns& runs : policies) {
    for (const auto& [node, share] : mean_shares(runs)) extents[node] = std::max(extents[node], share.extent());
  }
  std::vector<std::string> nodes;
  double most = 1;
  for (const auto& [node, extent] : extents) {
    nodes.push_back(node);
    most = std::max(most, extent);
  }
  std::ranges::stable_sort(nodes, std::greater(), [&extents](const std::string& node) { return extents.at(node); });
  nodes.resize(std::min(nodes.size(), kMaxChartedNodes));
  std::vector<std::string> pictures;
  for (const PolicyRuns& runs : policies)
    pictures.push_back(draw_placement(runs.policy, mean_shares(runs), nodes, most));
  return pictures;
}

}  // namespace gridfold::field
