#include "tools/sim/svg.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "agent/api/printable.hpp"

namespace gridfold::sim {
namespace {

constexpr double kMostTicks = 8;

// First those of Okabe and Ito, which the colour-blind can tell apart.
constexpr std::array kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#777777",
                              "#6a3d9a", "#a6761d", "#b2182b", "#7fbc41", "#01665e", "#c9c22b"};

}  // namespace

std::string xml_text(std::string_view text) {
  std::string printable;
  api::append_printable(printable, text);
  std::string xml;
  for (const char letter : printable) {
    const bool special = letter == '<' || letter == '>' || letter == '&';
    xml += special ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return xml;
}

std::string_view colour_of(std::size_t line) { return kColours.at(line % kColours.size()); }

double Scale::operator()(double value) const {
  return high > low ? low_pixel + (value - low) / (high - low) * (high_pixel - low_pixel) : low_pixel;
}

std::vector<double> Scale::ticks() const {
  if (high <= low) return {low};
  const double least = (high - low) / kMostTicks;
  const double power = std::pow(10, std::floor(std::log10(least)));
  const double step = power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
  std::vector<double> values;
  for (auto count = std::llround(std::ceil(low / step)); static_cast<double>(count) * step <= high; ++count) {
    values.push_back(static_cast<double>(count) * step);
  }
  return values;
}

void Svg::box(Point corner, Point size, std::string_view colour, std::string_view tip) {
  body_ += fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}")", corner.x, corner.y,
                       size.x, size.y, colour);
  body_ += tip.empty() ? "/>\n" : fmt::format("><title>{}</title></rect>\n", xml_text(tip));
}

void Svg::dot(Point centre, double radius, std::string_view colour) {
  body_ += fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"{}\" fill=\"{}\" fill-opacity=\"0.7\"/>\n", centre.x,
                       centre.y, radius, colour);
}

void Svg::line(std::span<const Point> points, std::string_view colour, double width, bool dashed) {
  body_ += fmt::format(R"(<polyline fill="none" stroke="{}" stroke-width="{}"{} points=")", colour, width,
                       dashed ? R"( stroke-dasharray="5 4")" : "");
  for (const Point& point : points) body_ += fmt::format("{:.1f},{:.1f} ", point.x, point.y);
  body_ += "\"/>\n";
}

void Svg::line(Point from, Point to, std::string_view colour, double width, bool dashed) {
  line(std::array{from, to}, colour, width, dashed);
}

void Svg::text(Point middle, std::string_view text, Anchor anchor, bool bold) {
  constexpr double kMiddleToBaseline = 4;
  constexpr std::array kAnchors{"start", "middle", "end"};
  body_ += fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\"{}>{}</text>\n", middle.x,
                       middle.y + kMiddleToBaseline, kAnchors.at(static_cast<std::size_t>(anchor)),
                       bold ? R"( font-weight="bold")" : "", xml_text(text));
}

double Svg::key(Point middle, std::string_view colour, std::string_view meaning) {
  box({middle.x, middle.y - 5}, {14, 10}, colour);
  text({middle.x + 20, middle.y}, meaning);
  return middle.x + 36 + kLetterWidth * static_cast<double>(meaning.size());
}

void Svg::x_axis(const Scale& scale, double top, double bottom) {
  for (const double tick : scale.ticks()) {
    line({scale(tick), top}, {scale(tick), bottom}, kFaint);
    text({scale(tick), bottom + 11}, fmt::format("{:g}", tick), Anchor::middle);
  }
}

std::string Svg::finish(Point size, std::string_view title) const {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" viewBox="0 0 {0:.0f} {1:.0f}" )"
      R"(font-family="sans-serif" font-size="12" fill="{2}">)"
      "\n<title>{3}</title>\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{4}</svg>\n",
      size.x, size.y, kInk, xml_text(title), body_);
}

}  // namespace gridfold::sim
