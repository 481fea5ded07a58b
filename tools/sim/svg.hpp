// Draws an SVG picture. Coordinates are pixels from the top left.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gridfold::sim {

struct Point {
  double x = 0;
  double y = 0;
};

// Maps values from `low` to `high` onto pixels.
struct Scale {
  double low = 0;
  double high = 1;
  double low_pixel = 0;
  double high_pixel = 1;

  [[nodiscard]] double operator()(double value) const;
  [[nodiscard]] std::vector<double> ticks() const;  // Some round values.
};

enum class Anchor : char { start, middle, end };

inline constexpr std::string_view kInk = "#222";
inline constexpr std::string_view kFaint = "#ddd";
inline constexpr double kLetterWidth = 7;  // About, for leaving room.

// For the first of several lines, the second, and so on.
[[nodiscard]] std::string_view colour_of(std::size_t line);

// Any bytes as the content of an element, in SVG or HTML. Not for an attribute.
[[nodiscard]] std::string xml_text(std::string_view text);

// Texts may be any bytes, and stay text. Colours are the caller's own constants.
class Svg {
 public:
  void box(Point corner, Point size, std::string_view colour, std::string_view tip = {});
  void dot(Point centre, double radius, std::string_view colour);
  void line(std::span<const Point> points, std::string_view colour, double width = 1, bool dashed = false);
  void line(Point from, Point to, std::string_view colour, double width = 1, bool dashed = false);
  void text(Point middle, std::string_view text, Anchor anchor = Anchor::start, bool bold = false);

  // A patch of colour and its meaning. Gives the x at which the next can start.
  double key(Point middle, std::string_view colour, std::string_view meaning);

  // Faint upright lines from `top` to `bottom` at the scale's ticks, with their values below.
  void x_axis(const Scale& scale, double top, double bottom);

  [[nodiscard]] std::string finish(Point size, std::string_view title) const;

 private:
  std::string body_;
};

}  // namespace gridfold::sim
