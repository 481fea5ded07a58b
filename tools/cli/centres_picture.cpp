#include "tools/cli/centres_picture.hpp"

#include <algorithm>

#include "schema/text.hpp"
#include "tools/sim/svg.hpp"

namespace gridfold::cli {
namespace {

constexpr sim::Point kChartCorner{70, 45};
constexpr sim::Point kChartEnd{670, 405};
constexpr double kKeyLine = 20;
constexpr double kKeyWidth = 200;
constexpr int kDayHours = 24;
constexpr int kHoursPerTick = 3;

void draw_axes(sim::Svg& svg, const sim::Scale& across, const sim::Scale& up) {
  for (int hour = 0; hour <= kDayHours; hour += kHoursPerTick) {
    svg.line({across(hour), kChartCorner.y}, {across(hour), kChartEnd.y}, sim::kFaint);
    svg.text({across(hour), kChartEnd.y + kKeyLine}, fmt::format("{:02}:00", hour), sim::Anchor::middle);
  }
  for (const double tick : up.ticks()) {
    svg.line({kChartCorner.x, up(tick)}, {kChartEnd.x, up(tick)}, sim::kFaint);
    svg.text({kChartCorner.x - sim::kLetterWidth, up(tick)}, fmt::format("{:g}", tick), sim::Anchor::end);
  }
}

}  // namespace

Result<> CentresPicture::begin(const ResultHeader& header) {
  const auto midnight = std::ranges::find(header.fields, "00:00", &Field::name);
  const auto is_real = [](const Field& field) { return field.type == Type::real; };
  if (midnight == header.fields.end() || !std::all_of(midnight, header.fields.end(), is_real) ||
      header.fields.size() < 2 || header.fields[1] != Field{"days", Type::integer}) {
    return fail(Errc::usage, "--svg draws the centres of kmeans, pam and clara, and this result has none");
  }
  first_point_ = static_cast<std::size_t>(midnight - header.fields.begin());
  zone_ = header.zone;
  return writer_.begin(header);
}

Result<> CentresPicture::rows(const Batch& batch) {
  for (std::size_t row = 0; row < batch.rows(); ++row) {
    Centre& centre = centres_.emplace_back(Centre{batch.columns[1].integers[row]});
    for (const Column& point : std::span(batch.columns).subspan(first_point_)) centre.curve.push_back(point.reals[row]);
  }
  return writer_.rows(batch);
}

std::string CentresPicture::draw() const {
  const sim::Scale across{0, kDayHours, kChartCorner.x, kChartEnd.x};
  sim::Scale up{0, 0, kChartEnd.y, kChartCorner.y};
  for (const Centre& centre : centres_) {
    up.low = std::min(up.low, std::ranges::min(centre.curve));
    up.high = std::max(up.high, std::ranges::max(centre.curve));
  }
  const std::string title = "The clusters' centres, by the time of day in " + zone_;
  sim::Svg svg;
  svg.text({kChartCorner.x, kKeyLine}, title, sim::Anchor::start, true);
  draw_axes(svg, across, up);

  const auto key_line = [](std::size_t cluster) { return kChartCorner.y + kKeyLine * static_cast<double>(cluster); };
  for (std::size_t cluster = centres_.size(); cluster-- > 0;) {  // The largest on top.
    const Centre& centre = centres_[cluster];
    const double hours_per_point = kDayHours / static_cast<double>(centre.curve.size());
    std::vector<sim::Point> line;
    line.reserve(centre.curve.size());
    for (const double value : centre.curve)
      line.push_back({across(static_cast<double>(line.size()) * hours_per_point), up(value)});
    svg.line(line, sim::colour_of(cluster), 2);
    svg.key({kChartEnd.x + kKeyLine, key_line(cluster)}, sim::colour_of(cluster),
            fmt::format("{}: {}", cluster + 1, counted(static_cast<std::uint64_t>(centre.days), "day")));
  }
  return svg.finish({kChartEnd.x + kKeyWidth, std::max(kChartEnd.y + 2 * kKeyLine, key_line(centres_.size()))}, title);
}

}  // namespace gridfold::cli
