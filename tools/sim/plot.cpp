#include "tools/sim/plot.hpp"

#include <algorithm>
#include <array>

#include "tools/sim/svg.hpp"

namespace gridfold::sim {
namespace {

constexpr double kPlotMargin = 20;
constexpr double kLine = 20;
constexpr double kTop = 70;
constexpr double kPlotWidth = 400;
constexpr double kPlotHeight = 300;
constexpr double kPlotGap = 70;
constexpr double kHeadroom = 1.05;

struct Measure {
  std::string_view title;
  std::function<double(const Figures&)> of;
  double least = 0;
};

double percent_moved(const Figures& run) { return 100 * run.moved_share(); }

double room_for_names(const Study& study) {
  return kLetterWidth * static_cast<double>(std::ranges::max(study.policies, {}, &std::string::size).size());
}

// A row a policy, with a dot for each seed and a stroke at their mean.
void draw_seeds(Svg& svg, std::span<const Series> results, const Measure& measure, double left) {
  std::vector<DotRow> rows;
  for (const Series& series : results) {
    const double mean = series.mean(measure.of);
    DotRow& row = rows.emplace_back(DotRow{.typical = mean, .label = fmt::format("{:#.4g}", mean)});
    std::ranges::transform(series.runs, std::back_inserter(row.values), measure.of);
  }
  svg.text({left, kTop - kLine}, measure.title);
  draw_dots(svg, rows, measure.least, {left, kTop}, {kPlotWidth, kLine});
}

Point draw_comparison(Svg& svg, const Study& study, std::span<const Series> results) {
  const double left = kPlotMargin + room_for_names(study) + 10;
  double y = kTop;
  for (const Series& series : results) svg.text({left - 10, std::exchange(y, y + kLine)}, series.policy, Anchor::end);
  draw_seeds(svg, results, {"Time over the bound", &Figures::over_bound, 1}, left);
  draw_seeds(svg, results, {"Input moved, %", percent_moved}, left + kPlotWidth + kPlotGap);
  return {left + 2 * (kPlotWidth + kPlotGap), y + kLine};
}

// The values stand evenly apart, since they need not be numbers. Gives the panel's scales.
std::pair<Scale, Scale> draw_frame(Svg& svg, const Sweep& sweep, std::string_view title, double most, double left) {
  const double bottom = kTop + kPlotHeight;
  const Scale across{-0.5, static_cast<double>(sweep.values.size()) - 0.5, left, left + kPlotWidth};
  const Scale up{0, most * kHeadroom, bottom, kTop};
  svg.text({left, kTop - kLine}, title);
  for (const double tick : up.ticks()) {
    svg.line({left, up(tick)}, {left + kPlotWidth, up(tick)}, kFaint);
    svg.text({left - 6, up(tick)}, fmt::format("{:g}", tick), Anchor::end);
  }
  double place = 0;
  for (const std::string& value : sweep.values) svg.text({across(place++), bottom + 12}, value, Anchor::middle);
  svg.text({left + kPlotWidth / 2, bottom + 12 + kLine}, sweep.key, Anchor::middle);
  return {across, up};
}

void draw_curves(Svg& svg, const Study& study, std::span<const Series> results, const Measure& measure, double left,
                 bool with_bound) {
  double most = 0;
  for (const Series& series : results) most = std::max(most, series.mean(measure.of));
  const std::pair<Scale, Scale> scales = draw_frame(svg, study.sweep, measure.title, most, left);
  const auto curve = [&](std::size_t policy, const auto& figure) {
    std::vector<Point> points;
    for (std::size_t at = policy; at < results.size(); at += study.policies.size()) {
      points.push_back({scales.first(static_cast<double>(points.size())), scales.second(results[at].mean(figure))});
    }
    return points;
  };
  if (with_bound) svg.line(curve(0, &Figures::bound_s), kInk, 1.5, true);
  for (std::size_t policy = 0; policy < study.policies.size(); ++policy) {
    const std::vector<Point> points = curve(policy, measure.of);
    svg.line(points, colour_of(policy), 2);
    for (const Point& point : points) svg.dot(point, 3.5, colour_of(policy));
  }
}

Point draw_sweep(Svg& svg, const Study& study, std::span<const Series> results) {
  draw_curves(svg, study, results, {"Seconds (the bound is dashed)", &Figures::makespan_s}, kPlotGap, true);
  draw_curves(svg, study, results, {"Input moved, %", percent_moved}, 2 * kPlotGap + kPlotWidth, false);
  Point key{2 * (kPlotGap + kPlotWidth) + kPlotMargin, kTop};
  for (std::size_t policy = 0; policy < study.policies.size(); ++policy, key.y += kLine) {
    svg.key(key, colour_of(policy), study.policies[policy]);
  }
  return {key.x + room_for_names(study) + 2 * kPlotMargin, std::max(key.y, kTop + kPlotHeight + 3 * kLine)};
}

}  // namespace

void draw_dots(Svg& svg, std::span<const DotRow> rows, double least, Point start, Point size) {
  double most = least;
  for (const DotRow& row : rows) most = std::max(most, std::ranges::max(row.values));
  const Scale scale{least, least + (most - least) * kHeadroom, start.x, start.x + size.x};
  svg.x_axis(scale, start.y - size.y / 2, start.y + size.y * (static_cast<double>(rows.size()) - 0.5));
  for (std::size_t place = 0; place < rows.size(); ++place) {
    const DotRow& row = rows[place];
    const double y = start.y + size.y * static_cast<double>(place);
    for (const double value : row.values) svg.dot({scale(value), y}, size.y / 5 - 1, colour_of(place));
    svg.line({scale(row.typical), y - 8}, {scale(row.typical), y + 8}, kInk, 2);
    svg.text({start.x + size.x + 8, y}, row.label);
  }
}

std::string draw_plot(const Study& study, std::span<const Series> results) {
  const std::string title =
      fmt::format("{}, {} seed{}", study.file.filename().string(), study.seeds, study.seeds == 1 ? "" : "s");
  Svg svg;
  svg.text({kPlotMargin, kPlotMargin}, title, Anchor::start, true);
  const Point size = study.sweep.key.empty() ? draw_comparison(svg, study, results) : draw_sweep(svg, study, results);
  return svg.finish(size, title);
}

}  // namespace gridfold::sim
