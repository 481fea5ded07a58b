#include "tools/cli/duration_text.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "agent/api/messages.hpp"

namespace gridfold::cli {
namespace {

struct Unit {
  std::string_view name;
  double seconds;
};

constexpr double kMillisecond = 0.001;
constexpr std::array<Unit, 7> kUnits{
    {{"ms", kMillisecond}, {"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86'400}}};

}  // namespace

Result<Duration> parse_duration(std::string_view text) {
  double count = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, count, std::chars_format::fixed);
  const auto* unit = std::ranges::find(kUnits, std::string_view(parsed.ptr, end), &Unit::name);
  if (parsed.ec != std::errc() || unit == kUnits.end()) {
    return fail(Errc::usage, "{} is not a span of time such as 500ms, 30s, 5min, 2h or 7d", text);
  }
  const double seconds = count * unit->seconds;
  if (seconds >= kMillisecond && seconds <= to_seconds(api::kMaxRequestedSpan)) return from_seconds(seconds);
  return fail(Errc::usage, "{} is not between a millisecond and a year", text);
}

}  // namespace gridfold::cli
